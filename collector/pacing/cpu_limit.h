/*
 * The part of the pacing policy that holds fgtrace's own CPU time to a share of one CPU. It keeps a
 * level, from 0 to FG_HIGHEST_LEVEL, which says by how much all rates are lowered.
 */
#pragma once

#include <fgtrace/base/units.h>
#include <stdatomic.h>

#define FG_HIGHEST_LEVEL 4
/* The share of this much time may be spent at once, so a short burst is had in full. */
#define FG_BURST (4 * FG_SECOND)

/* A zeroed one sets no limit. */
struct fg_cpu_limit {
	double share;
	double credit; /* in nanoseconds */
	uint64_t looked_at, cpu_ns, changed_at;
	unsigned level;
	bool in_debt; /* although rates have been lowered more than once */

	_Atomic unsigned least_level;	/* from the main thread, when memory runs short */
	_Atomic unsigned highest_level; /* for the notices */
};

/* `cpu_ns` is all that the process has used so far. Does nothing if it has been called lately. */
void fg_cpu_limit_review(struct fg_cpu_limit *limit, uint64_t now, uint64_t cpu_ns);
/* By how much rates are to be divided: 1, or a prime that is no more than `most`. */
uint32_t fg_cpu_limit_slowdown(const struct fg_cpu_limit *limit, double most);
