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
	/* What the records so far unpack to, and may: see fg_input_allowance(). */
	uint64_t cost, allowance;
	struct fg_ids depths; /* by stack */
	bool has_deep;
	struct fg_map deep_uses; /* pairs of a task and a deep stack */
};

void fg_fgt_parser_deinit(struct fg_fgt_parser *parser);

/* Returns false at the first record that is malformed, or that costs more than is allowed. */
bool fg_fgt_parse_frame(struct fg_fgt_parser *parser, struct fg_cursor frame);
