/*
 * An input being read, and the readers of each format.
 */
#pragma once

#include <fgtrace/profile/formats.h>

/* A window onto a stream: `buffer` from `at` on is what has been read and not yet used. */
struct fg_input {
	int fd;
	struct fg_buffer buffer;
	size_t at;
	uint64_t offset; /* of `at` in the stream */
	bool ended;
	int failure; /* errno */
};

/* Reads until `size` bytes wait or the stream ends, and returns how many wait. */
size_t fg_input_fill(struct fg_input *input, size_t size);
void fg_input_consume(struct fg_input *input, size_t size);

static inline const char *fg_input_bytes(const struct fg_input *input)
{
	return input->buffer.bytes + input->at;
}

bool fg_fgt_recognise(struct fg_input *input);
struct fg_error *fg_fgt_read(struct fg_input *input, struct fg_profile *profile,
			     struct fg_sink *sink);
