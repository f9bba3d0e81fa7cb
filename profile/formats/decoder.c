#include "decoder.h"
#include <inttypes.h>

#define STEP_SIZE ((size_t)128 << 10)
#define LEAST_INPUT 8

struct fg_decoder {
	const struct fg_codec *codec;
	void *state;
	struct fg_input source;
	enum fg_step step; /* of the last step that made progress */
};

void fg_input_decode(struct fg_input *input, const struct fg_codec *codec)
{
	struct fg_decoder *decoder = fg_new(struct fg_decoder);
	*decoder = (struct fg_decoder){ codec, codec->create ? codec->create() : NULL, *input,
					FG_STEP_BOUNDARY };
	*input = (struct fg_input){ .fd = -1, .decoder = decoder };
}

const struct fg_input *fg_input_file(const struct fg_input *input)
{
	while (input->decoder)
		input = &input->decoder->source;
	return input;
}

void fg_decoder_fill(struct fg_input *input)
{
	struct fg_decoder *decoder = input->decoder;
	struct fg_input *source = &decoder->source;
	if (input->offset + input->buffer.len - input->at > fg_input_allowance(input))
		decoder->step = FG_STEP_OVERGROWN;
	while (decoder->step <= FG_STEP_BOUNDARY) {
		size_t waiting = fg_input_fill(source, LEAST_INPUT);
		struct fg_flow flow = { (const uint8_t *)fg_input_bytes(source), waiting,
					(uint8_t *)fg_buffer_room(&input->buffer, STEP_SIZE),
					STEP_SIZE, source->ended };
		enum fg_step step = decoder->codec->step(decoder->state, &flow);
		bool moved = flow.in_size < waiting || flow.out_size < STEP_SIZE;
		/* With nothing to work on, zstd says that it is inside the frame after its last. */
		if (moved || waiting || step != FG_STEP_INSIDE)
			decoder->step = step;
		fg_input_consume(source, waiting - flow.in_size);
		input->buffer.len += STEP_SIZE - flow.out_size;
		if (flow.out_size < STEP_SIZE)
			return;
		if (!moved)
			break;
	}
	input->ended = true;
	input->failure = source->failure;
	input->cut = source->cut || decoder->step == FG_STEP_INSIDE;
}

struct fg_error *fg_decoder_error(const struct fg_decoder *decoder)
{
	struct fg_error *error = NULL;
	/* The innermost damage is the cause of the rest. */
	for (; decoder; decoder = decoder->source.decoder) {
		const char *name = decoder->codec->name;
		if (decoder->step == FG_STEP_DAMAGED) {
			fg_error_destroy(error);
			error = fg_error_new(FG_ERROR_FORMAT,
					     "its %s compression is damaged before byte %" PRIu64,
					     name, decoder->source.offset + 1);
			fg_error_advise(error, "copy the file again from where it was made");
		} else if (decoder->step == FG_STEP_TOO_LARGE) {
			fg_error_destroy(error);
			error = fg_error_new(FG_ERROR_FORMAT,
					     "its %s compression needs too much memory", name);
			fg_error_advise(error, "pipe it in from '%s -dc'", name);
		} else if (decoder->step == FG_STEP_OVERGROWN) {
			fg_error_destroy(error);
			error = fg_input_overgrown();
		}
	}
	return error;
}

void fg_decoder_destroy(struct fg_decoder *decoder)
{
	while (decoder) {
		struct fg_decoder *inner = decoder->source.decoder;
		if (decoder->state)
			decoder->codec->destroy(decoder->state);
		fg_buffer_deinit(&decoder->source.buffer);
		free(decoder);
		decoder = inner;
	}
}
