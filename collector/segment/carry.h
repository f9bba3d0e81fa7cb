/*
 * Copies single rows, with all that they refer to, from a profile into the one that succeeds it.
 */
#pragma once

#include <fgtrace/profile/profile.h>

/* Borrows the profiles. Zero the rest. Each call returns the new number, and 0 for 0. */
struct fg_carrier {
	const struct fg_profile *from;
	struct fg_profile *to;
	struct fg_map threads; /* the new rows of those that have been carried */
};

void fg_carrier_deinit(struct fg_carrier *carrier);
uint32_t fg_carry_task(struct fg_carrier *carrier, uint32_t task);
uint32_t fg_carry_stack(struct fg_carrier *carrier, uint32_t stack);
/* The header, the events with nothing lost yet, and the first so many notices. */
void fg_carry_description(struct fg_carrier *carrier, size_t notice_count);
