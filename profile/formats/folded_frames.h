/*
 * Turns the text of folded stacks into a profile's stacks.
 */
#pragma once

#include "lines.h"

/* A frame of the stack that was read last. */
struct fg_folded_step {
	uint32_t end; /* where it ends in the text */
	uint32_t stack;
};

/* The profile's copy of a name. */
struct fg_folded_name {
	const char *bytes;
	uint32_t size, location;
};

/* It borrows the profile, and owns the rest. Make one with { profile }. */
struct fg_folded_frames {
	struct fg_profile *profile;
	struct fg_ids tasks;		     /* by the location of a first frame */
	FG_VEC(struct fg_folded_name) names; /* by location */
	struct fg_folded_name *recent; /* by hash; a later name takes an earlier one's place */
	struct fg_buffer last_text;
	FG_VEC(struct fg_folded_step) steps;
};

/* Also gives a task that is named after the first frame, so that --comm works, but is not drawn. */
uint32_t fg_folded_stack(struct fg_folded_frames *frames, struct fg_line text, uint32_t *task);
void fg_folded_frames_deinit(struct fg_folded_frames *frames);
