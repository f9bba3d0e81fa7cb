/*
 * Undoing compression and text encodings as an input streams. An input owns its decoder.
 */
#pragma once

#include <fgtrace/profile/input.h>

/* If the input is compressed with gzip, zstd or xz, it gives the plain bytes from here on. */
bool fg_input_decompress(struct fg_input *input);
/* If the input is text in UTF-16, or has only CR to end its lines, it gives UTF-8 with LF. */
bool fg_input_transcode(struct fg_input *input);

/* The input that is under all decoders. */
const struct fg_input *fg_input_file(const struct fg_input *input);
/* Adds at least one byte to the input's buffer, or else ends it. */
void fg_decoder_fill(struct fg_input *input);
/* What stopped the decoding, or NULL. A stream that is only cut short is no error. */
struct fg_error *fg_decoder_error(const struct fg_decoder *decoder);
void fg_decoder_destroy(struct fg_decoder *decoder);

/* For codecs: what is left of the bytes to decode, and of the room for the result. */
struct fg_flow {
	const uint8_t *in;
	size_t in_size;
	uint8_t *out;
	size_t out_size;
	bool last; /* no more bytes will come */
};

enum fg_step {
	FG_STEP_INSIDE,	  /* the stream may not end here */
	FG_STEP_BOUNDARY, /* it may */
	FG_STEP_DAMAGED,
	FG_STEP_TOO_LARGE, /* it asks for more memory than a decoder may have */
	FG_STEP_OVERGROWN, /* no codec says this: see fg_input_allowance() */
};

/* A step is given 8 bytes or more, unless they are the last. */
struct fg_codec {
	const char *name;
	void *(*create)(void); /* NULL if it has no state */
	enum fg_step (*step)(void *state, struct fg_flow *flow);
	void (*destroy)(void *state);
};

/* Puts a codec between the input's bytes and its readers. */
void fg_input_decode(struct fg_input *input, const struct fg_codec *codec);

static inline void fg_flow_advance(struct fg_flow *flow, size_t used, size_t made)
{
	flow->in += used;
	flow->in_size -= used;
	flow->out += made;
	flow->out_size -= made;
}
