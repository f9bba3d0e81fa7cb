/*
 * Holds fgtrace's own CPU time to a share of one CPU, by saying how thrifty the rate controller
 * must be. It runs in the draining thread, and only decides: rate.c and shed.c act.
 */
#pragma once

#include <fgtrace/base/units.h>
#include <stdatomic.h>

#define FG_MOST_THRIFT 4
/* The share of this much time may be spent at once, so a short burst is had in full. */
#define FG_BURST (4 * FG_SECOND)

/* A zeroed one sets no limit. */
struct fg_governor {
	double share;
	double credit; /* in nanoseconds */
	uint64_t looked_at, cpu_ns, changed_at;
	unsigned level;
	bool in_debt; /* although rates have been lowered more than once */

	_Atomic unsigned least_level;	/* from the main thread, when memory runs short */
	_Atomic unsigned highest_level; /* for the notices */
};

/* Whether it is time for fg_governor_review(). */
bool fg_governor_is_due(const struct fg_governor *governor, uint64_t now);
/* `cpu_ns` is all that the process has used so far. */
void fg_governor_review(struct fg_governor *governor, uint64_t now, uint64_t cpu_ns);
/* By how much rates are to be divided: 1, or a prime that is no more than `most`. */
uint32_t fg_governor_slowdown(const struct fg_governor *governor, double most);
