/*
 * Joins the open events to the pacing policy: tells it what their counters show, and does what it
 * answers. It decides nothing itself. It runs in the draining thread.
 */
#pragma once

#include "../records/queue.h"
#include "evlist.h"

/* Borrows the evlist and the queue. Zero the rest. */
struct fg_pace_applier {
	struct fg_evlist *evlist;
	struct fg_queue *queue;
	uint64_t read_at;
	uint64_t paused_since;	    /* when the scheduler's tracepoints were last seen off; or 0 */
	_Atomic uint64_t paused_ns; /* for the notices */
};

/* After each round of draining. */
void fg_pace_apply(struct fg_pace_applier *applier, uint64_t now);
/* Leaves a gap in the queue for the time, up to now, in which the scheduler was not traced. */
void fg_pace_note_pause(struct fg_pace_applier *applier, uint64_t now);
/* Reads the counters that may have something to tell, and leaves the readings in the queue. */
void fg_pace_read_counters(struct fg_pace_applier *applier, uint64_t now);
