/*
 * Errors as objects. A function that can fail returns one, or NULL for success; the caller owns it.
 */
#pragma once

#include <fgtrace/base/memory.h>

enum fg_error_code {
	FG_ERROR_FAILURE,
	FG_ERROR_USAGE,	      /* the command line is wrong */
	FG_ERROR_PERMISSION,  /* would work with more privileges */
	FG_ERROR_UNSUPPORTED, /* this host cannot do it */
	FG_ERROR_FORMAT,      /* an input is not what it should be */
};

struct fg_error {
	enum fg_error_code code;
	int errnum;    /* 0 unless a system call failed */
	char *message; /* the cause: lower case, no full stop */
	char *remedy;  /* what to do about it, or NULL; may have several lines */
};

struct fg_error *fg_error_new(enum fg_error_code code, const char *format, ...) FG_PRINTF(2, 3);
/* The message is followed by the text for errnum. */
struct fg_error *fg_error_os(int errnum, const char *format, ...) FG_PRINTF(2, 3);
/* These two change the error and return it. The first puts "CONTEXT: " before the message. */
struct fg_error *fg_error_within(struct fg_error *error, const char *format, ...) FG_PRINTF(2, 3);
struct fg_error *fg_error_advise(struct fg_error *error, const char *format, ...) FG_PRINTF(2, 3);
struct fg_error *fg_error_copy(const struct fg_error *error);
/* Returns the earlier of two errors, either of which may be NULL, and destroys the other. */
struct fg_error *fg_error_first(struct fg_error *earlier, struct fg_error *later);
void fg_error_destroy(struct fg_error *error);
void fg_error_destroy_at(struct fg_error **error);

#define FG_AUTO_ERROR FG_AUTO(fg_error_destroy_at)

/* Returns the call's error to the caller's caller. */
#define FG_TRY(call)                                                                               \
	do {                                                                                       \
		struct fg_error *tried_ = (call);                                                  \
		if (tried_)                                                                        \
			return tried_;                                                             \
	} while (0)
