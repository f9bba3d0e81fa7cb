/*
 * Reading small files of the kernel's, and writing files so that a failure loses nothing.
 */
#pragma once

#include <fgtrace/base/buffer.h>
#include <fgtrace/base/error.h>
#include <stdio.h>
#include <sys/types.h>

/* Appends up to `limit` bytes, to the end of the file. Returns 0, or errno. */
int fg_read_fd(int fd, size_t limit, struct fg_buffer *into);
/*
 * The text of a file under /proc or /sys without its last newline, which the caller frees; or NULL
 * with errno set. Not for files that strangers control.
 */
char *fg_read_text(const char *path_format, ...) FG_PRINTF(1, 2);
/* The number that such a file starts with, or `otherwise`. */
int64_t fg_read_number(int64_t otherwise, const char *path_format, ...) FG_PRINTF(2, 3);
/* A symbolic link's target, which the caller frees; or NULL with errno set. */
char *fg_read_link(const char *path_format, ...) FG_PRINTF(1, 2);
/* In text such as /proc/PID/status, what follows "KEY:" and blanks on its line; or NULL. */
const char *fg_find_field(const char *text, const char *key);
/* Returns 0, or errno. */
int fg_write_all(int fd, const void *bytes, size_t size);

/* The mode of a file for its owner alone. Any other mode is narrowed by the umask. */
#define FG_PRIVATE 0600
#define FG_PUBLIC 0666

/*
 * A file written under a temporary name beside its own, which it takes only when published. Under
 * sudo it belongs to the calling user. A zeroed one is closed.
 */
struct fg_new_file {
	FILE *stream;
	char *path;
	char *temporary; /* NULL once published */
	int directory;	 /* which holds the temporary; reached as place.h says */
};

struct fg_error *fg_new_file_open(struct fg_new_file *file, const char *path, mode_t mode);
/*
 * Gives the file its name; writing may go on. With keep_old, a file there becomes PATH.old, and
 * private.
 */
struct fg_error *fg_new_file_publish(struct fg_new_file *file, bool keep_old);
/* Checks that all was written, publishes the file if that is still to do, and closes it. */
struct fg_error *fg_new_file_finish(struct fg_new_file *file);
/* Closes the file, and removes it unless it was published. */
void fg_new_file_deinit(struct fg_new_file *file);

/*
 * Makes a directory for files of this mode, unless it exists, and says which in *made. Under sudo
 * it belongs to the calling user.
 */
struct fg_error *fg_make_directory(const char *path, mode_t mode, bool *made);
bool fg_is_directory(const char *path);
