/*
 * Parses the records inside .fgt frames into a profile and a sink, trusting none of them.
 */
#pragma once

#include <fgtrace/base/cursor.h>
#include <fgtrace/profile/sink.h>

/* Borrows the profile and the sink. Zero the rest. */
struct fg_fgt_parser {
	struct fg_profile *profile;
	struct fg_sink *sink;
	bool has_header;
	bool wants_flush; /* a status has come */
	uint64_t last_time;
};

/* Returns false at the first record that is malformed. */
bool fg_fgt_parse_frame(struct fg_fgt_parser *parser, struct fg_cursor frame);
