/*
 * How the reader of `perf script` text asks a higher layer what is inlined. All is borrowed.
 */
#pragma once

#include <fgtrace/base/text.h>

/* A frame as `perf script` printed it. */
struct fg_printed_frame {
	const char *path, *function;
	uint64_t address; /* in the file, in its layout or in a process: perf has used all three */
	uint64_t offset;  /* from the function's start */
	bool has_offset;
	bool caller; /* the address is where a call returns to */
};

/* Its owner embeds one of these. */
struct fg_inliner {
	/* Adds the function and those inlined in it, outermost first; nothing if it cannot tell. */
	void (*expand)(struct fg_inliner *inliner, const struct fg_printed_frame *frame,
		       struct fg_words *names);
};
