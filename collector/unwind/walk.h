/*
 * The walk up one user stack, by tables, by frame pointers, or by the processor's branch records.
 */
#pragma once

#include "expression.h"
#include "rules.h"
#include <linux/perf_event.h>

enum fg_ending {
	FG_ENDING_ROOT,
	FG_ENDING_TRUNCATED,
	FG_ENDING_BROKEN,
};

/* Borrows all that it points to. Each way of walking adds locations to `frames`, leaf first. */
struct fg_walk {
	struct fg_rules *rules;
	struct fg_process *process;
	struct fg_ids *frames;
	struct fg_site site; /* of the last frame */

	/* What the kernel found by frame pointers: the sampled address, then return addresses. */
	const uint64_t *chain;
	size_t chain_size;
	bool chain_was_full;

	struct fg_registers registers;
	struct fg_stack_copy copy;
	const struct fg_arch *arch; /* by which the registers are numbered; may be NULL */
};

/* Adds the frame at an address. False if nothing is mapped there. */
bool fg_walk_visit(struct fg_walk *walk, uint64_t address);

/* Whether the leaf has no frame record, so that the chain's next address is not its caller. */
bool fg_walk_chain_skips_caller(struct fg_walk *walk);
enum fg_ending fg_walk_chain(struct fg_walk *walk);
/* Goes on along the chain from an index, for as long as the tables say that it can be trusted. */
enum fg_ending fg_walk_rest_of_chain(struct fg_walk *walk, size_t from);
/* `depth` is how many branches the processor can hold, or 0 if that is not known. */
enum fg_ending fg_walk_branches(struct fg_walk *walk, const struct perf_branch_entry *branches,
				size_t count, size_t depth);
enum fg_ending fg_walk_tables(struct fg_walk *walk);

/* Guesses that the code itself must bear out, in guess.c. */

/* Whether the function at the walk's site could have been called from before this address. */
bool fg_guess_is_caller(struct fg_walk *walk, uint64_t return_address);
/* Whether that function can have put nothing on the stack: it has just begun, or is a stub. */
bool fg_guess_is_frameless(const struct fg_walk *walk);
/* Finds its sp, at or above `floor`, where a callee without tables has lost that. */
bool fg_guess_stack_pointer(struct fg_walk *walk, uint64_t floor, uint64_t *sp);
/* Finds the frame pointer of the function at the walk's site, when no register has told it. */
bool fg_guess_frame_pointer(struct fg_walk *walk, uint64_t *fp);
