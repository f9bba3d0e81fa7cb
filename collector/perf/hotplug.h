/*
 * The kernel ends the events of a CPU that goes offline, as all but one do in a suspend, and does
 * not say so. This notices a CPU's return, or its first coming, and opens its events.
 */
#pragma once

#include "evlist.h"

struct fg_cpu_life {
	uint64_t incarnation; /* when its events were opened; 0 if that cannot be told */
	uint64_t watched_at;  /* nothing before this has been missed without being counted */
};

struct fg_reviver {
	FG_VEC(struct fg_cpu_life) lives; /* one for each ring; none if events follow tasks */
	uint64_t looked_at;

	/* For the notices. */
	_Atomic uint64_t returns;
	_Atomic uint64_t missed_ns; /* at most */
	_Atomic uint64_t unwatched; /* the most CPUs that have been online with no events */
	uint64_t returns_earlier;   /* the main thread's: those of the earlier segments */
};

void fg_reviver_init(struct fg_reviver *reviver, const struct fg_streams *streams);
void fg_reviver_deinit(struct fg_reviver *reviver);

/* What the reviver needs of the draining thread. */
struct fg_revival {
	void *context;
	/* Takes the last records of the old events. */
	void (*drain)(void *context, struct fg_cpu_ring *ring);
	void (*missed)(void *context, struct fg_cpu_ring *ring, uint64_t from, uint64_t until);
};

/* Does nothing if it has been called lately. The streams must be enabled. */
void fg_reviver_look(struct fg_reviver *reviver, struct fg_streams *streams,
		     const struct fg_revival *revival);
