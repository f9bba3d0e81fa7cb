/*
 * The counts of one map of bpftrace, or one aggregation of DTrace, which a script may print many
 * times.
 *
 * If the script clears the map after each print, the prints must be added up. If it does not, each
 * print includes those before it, and only the last one counts. The text does not say which, but
 * the counts show it: those of a map that is never cleared never fall or disappear.
 */
#pragma once

#include "builder.h"

/* A zeroed one is empty. */
struct fg_prints {
	FG_VEC(struct fg_printed_stack) stacks;
	struct fg_map index; /* a task and a stack -> its place in `stacks`, plus one */
	struct fg_print {
		size_t stacks;
		size_t kept; /* of those, how many the print before had too */
		uint64_t least, total;
		bool doubled; /* it has each of its stacks more than once */
	} current, previous;
	struct fg_ids members; /* places in `stacks` of those in the current print */
	uint64_t count;	       /* of the prints that have ended */
	bool cleared, repeats;
	bool may_run_on; /* set by the reader: nothing in the text would part two prints */
};

void fg_prints_deinit(struct fg_prints *prints);
/* Adds to the current print. A stack may be in it twice, as when two processes run the same code.
 */
void fg_prints_add(struct fg_prints *prints, uint32_t task, uint32_t stack, uint64_t value);
bool fg_prints_current_has(const struct fg_prints *prints, uint32_t task, uint32_t stack);
/* Ends the current print, if it has begun. It is not `whole` if the text broke off in it. */
void fg_prints_end(struct fg_prints *prints, bool whole);
/* Sends the samples, says in a notice how the prints of `name` were combined, and starts afresh. */
void fg_prints_send(struct fg_prints *prints, struct fg_builder *builder, uint32_t event,
		    const char *name);
