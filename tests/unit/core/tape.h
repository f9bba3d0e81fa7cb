/*
 * Recordings in memory, and profiles and records spelt out so that two can be compared.
 */
#pragma once

#include "rig.h"

/* Writes a profile that it borrows to a file in memory, which it owns. */
struct tape {
	int fd;
	struct fg_fgt_writer *writer;
	struct fg_sink *sink;
	struct fg_buffer bytes; /* the file, as of the last tape_flush() */
};

#define TAPE(name, profile)                                                                        \
	FG_AUTO(tape_deinit) struct tape name;                                                     \
	tape_init(&name, profile)

void tape_init(struct tape *tape, const struct fg_profile *profile);
void tape_flush(struct tape *tape);
void tape_deinit(struct tape *tape);

/* A sink that spells every field of its records, and a profile to read into. It owns both. */
struct transcript {
	struct fg_sink sink;
	struct fg_buffer text;
	struct fg_profile profile;
};

#define TRANSCRIPT(name)                                                                           \
	FG_AUTO(transcript_deinit) struct transcript name;                                         \
	transcript_init(&name)

void transcript_init(struct transcript *transcript);
void transcript_deinit(struct transcript *transcript);

struct fg_error *read_bytes(const void *bytes, size_t size, struct fg_profile *profile,
			    struct fg_sink *sink);
/* Every field of every table. The caller frees the text. */
char *spell_profile(const struct fg_profile *profile);
/* The codes of the notices, with commas. The caller frees the text. */
char *notice_codes(const struct fg_profile *profile);
