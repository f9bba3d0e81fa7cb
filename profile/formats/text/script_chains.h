/*
 * The fast way through a call chain that is exactly as perf prints it. Most chains share all but
 * their innermost frames with an earlier one, and the shared part is found by one hash.
 */
#pragma once

#include "script_frames.h"

struct fg_chain_line {
	struct fg_line text;
	uint64_t hash;
	uint64_t stack_hash; /* of it and its callers */
};

/* Make one with { frames }, which it borrows. */
struct fg_script_chains {
	struct fg_script_frames *frames;
	FG_VEC(struct fg_chain_line) lines; /* leaf first */
	struct fg_map stacks;		    /* by hash */
};

void fg_script_chains_deinit(struct fg_script_chains *chains);
/*
 * Takes the chain that comes next with the blank line after it, and returns its stack. If there is
 * anything unusual about it, this takes nothing and returns 0.
 */
uint32_t fg_script_chains_take(struct fg_script_chains *chains);
