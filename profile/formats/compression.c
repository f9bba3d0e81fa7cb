/*
 * The codecs for gzip, zstd and xz. Each takes members joined end to end.
 */
#define ZLIB_CONST
#include "decoder.h"
#include <fgtrace/base/cursor.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Twice what the strongest preset of zstd needs, and four times that of xz. */
#define LARGEST_WINDOW_LOG 28

static void *create_gzip(void)
{
	z_stream *stream = fg_new(z_stream);
	if (inflateInit2(stream, MAX_WBITS + 16) != Z_OK)
		fg_out_of_memory(0);
	return stream;
}

static enum fg_step step_gzip(void *state, struct fg_flow *flow)
{
	z_stream *stream = state;
	/* Block devices and tar pad a file with zeros. */
	if (!stream->total_in && flow->in_size && !*flow->in) {
		while (flow->in_size && !*flow->in)
			fg_flow_advance(flow, 1, 0);
		return FG_STEP_BOUNDARY;
	}
	size_t given = fg_min(flow->in_size, UINT32_MAX);
	stream->next_in = flow->in;
	stream->avail_in = (uInt)given;
	stream->next_out = flow->out;
	stream->avail_out = (uInt)flow->out_size;
	int result = inflate(stream, Z_NO_FLUSH);
	fg_flow_advance(flow, given - stream->avail_in, flow->out_size - stream->avail_out);
	if (result == Z_STREAM_END) {
		inflateReset(stream);
		return FG_STEP_BOUNDARY;
	}
	if (result == Z_MEM_ERROR)
		fg_out_of_memory(0);
	return result == Z_OK || result == Z_BUF_ERROR ? FG_STEP_INSIDE : FG_STEP_DAMAGED;
}

static void destroy_gzip(void *state)
{
	inflateEnd(state);
	free(state);
}

static void *create_zstd(void)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	if (!context)
		fg_out_of_memory(0);
	ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
	return context;
}

static enum fg_step step_zstd(void *state, struct fg_flow *flow)
{
	ZSTD_inBuffer in = { flow->in, flow->in_size, 0 };
	ZSTD_outBuffer out = { flow->out, flow->out_size, 0 };
	size_t result = ZSTD_decompressStream(state, &out, &in);
	fg_flow_advance(flow, in.pos, out.pos);
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return FG_STEP_TOO_LARGE;
	if (ZSTD_isError(result))
		return FG_STEP_DAMAGED;
	return result ? FG_STEP_INSIDE : FG_STEP_BOUNDARY;
}

static void destroy_zstd(void *state)
{
	ZSTD_freeDCtx(state);
}

static void *create_xz(void)
{
	lzma_stream *stream = fg_new(lzma_stream);
	if (lzma_stream_decoder(stream, UINT64_C(1) << LARGEST_WINDOW_LOG, LZMA_CONCATENATED) !=
	    LZMA_OK)
		fg_out_of_memory(0);
	return stream;
}

static enum fg_step step_xz(void *state, struct fg_flow *flow)
{
	lzma_stream *stream = state;
	stream->next_in = flow->in;
	stream->avail_in = flow->in_size;
	stream->next_out = flow->out;
	stream->avail_out = flow->out_size;
	lzma_ret result = lzma_code(stream, flow->last ? LZMA_FINISH : LZMA_RUN);
	fg_flow_advance(flow, flow->in_size - stream->avail_in, flow->out_size - stream->avail_out);
	switch (result) {
	case LZMA_STREAM_END:
		return FG_STEP_BOUNDARY;
	case LZMA_OK:
	case LZMA_BUF_ERROR:
		return FG_STEP_INSIDE;
	case LZMA_MEM_ERROR:
	case LZMA_MEMLIMIT_ERROR:
		return FG_STEP_TOO_LARGE;
	default:
		return FG_STEP_DAMAGED;
	}
}

static void destroy_xz(void *state)
{
	lzma_end(state);
	free(state);
}

static const struct {
	uint32_t magic, mask;
	struct fg_codec codec;
} compressions[] = {
	{ 0x088b1f, 0xffffff, { "gzip", create_gzip, step_gzip, destroy_gzip } },
	{ ZSTD_MAGICNUMBER, UINT32_MAX, { "zstd", create_zstd, step_zstd, destroy_zstd } },
	/* pzstd starts with a skippable frame. */
	{ ZSTD_MAGIC_SKIPPABLE_START,
	  UINT32_MAX,
	  { "zstd", create_zstd, step_zstd, destroy_zstd } },
	{ 0x587a37fd, UINT32_MAX, { "xz", create_xz, step_xz, destroy_xz } },
};

bool fg_input_decompress(struct fg_input *input)
{
	size_t size = fg_input_fill(input, sizeof(uint32_t));
	struct fg_cursor start = fg_cursor_over(fg_input_bytes(input), size);
	uint32_t magic = fg_cursor_u32(&start);
	fg_array_each(compression, compressions) {
		if ((magic & compression->mask) == compression->magic) {
			fg_input_decode(input, &compression->codec);
			return true;
		}
	}
	return false;
}
