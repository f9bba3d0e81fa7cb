#include "gzip_write.h"

#define BATCH ((size_t)64 << 10)
/* zlib's way to ask for a gzip header, and its usual memory level. */
#define GZIP_WINDOW (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

void fg_gzip_open(struct fg_gzip *gzip, FILE *out)
{
	*gzip = (struct fg_gzip){ out };
	if (deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		fg_out_of_memory(sizeof(gzip->stream));
}

static void drain(struct fg_gzip *gzip, int flush)
{
	uint8_t packed[16384];
	gzip->stream.next_in = (uint8_t *)gzip->pending.bytes;
	gzip->stream.avail_in = (unsigned)gzip->pending.len;
	do {
		gzip->stream.next_out = packed;
		gzip->stream.avail_out = sizeof(packed);
		deflate(&gzip->stream, flush);
		fwrite(packed, 1, sizeof(packed) - gzip->stream.avail_out, gzip->out);
	} while (!gzip->stream.avail_out);
	gzip->pending.len = 0;
}

void *fg_gzip_next(struct fg_gzip *gzip, size_t size)
{
	if (gzip->pending.len >= BATCH)
		drain(gzip, Z_NO_FLUSH);
	char *room = fg_buffer_room(&gzip->pending, size);
	gzip->pending.len += size;
	return room;
}

void fg_gzip_close(struct fg_gzip *gzip)
{
	drain(gzip, Z_FINISH);
	deflateEnd(&gzip->stream);
	fg_buffer_deinit(&gzip->pending);
}
