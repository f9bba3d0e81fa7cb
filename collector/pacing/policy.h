/*
 * The rate controller: it owns the period and the copy size of every lane, and keeps their cost
 * within a budget. It runs in the draining thread, since a burst fills a ring in a millisecond.
 */
#pragma once

#include "cpu_limit.h"
#include "../records/queue.h"

/* Copies of this size hold 20 KB of stack, with room for the red zone and a signal frame. */
#define FG_WHOLE_COPY 24576
#define FG_SMALL_COPY 2048

/* Borrows the streams and the queue. Zero the rest. */
struct fg_rate_controller {
	struct fg_streams *streams;
	struct fg_queue *queue;
	struct fg_governor governor;
	uint64_t reviewed_at, polled_at;
	uint64_t longest_round; /* that the steady events allow; 0 before the first review */
	bool watchful;		/* some period is raised, and must come down as soon as it can */
};

/* The size of each CPU's ring for events that fill this many bytes a second, or come in bursts. */
size_t fg_rate_ring_size(size_t cpu_count, size_t budget, uint64_t bytes_per_second, bool bursts);
/* The copy size with which to begin, for this many samples a second on each CPU; 0 if unknown. */
uint32_t fg_rate_first_copy(size_t ring_size, uint64_t samples_per_second);

/* Counts a sample that was drained, or several that were lost. */
static inline void fg_rate_count(struct fg_lane *lane, uint64_t time, uint64_t samples)
{
	if (!lane->samples)
		lane->first_sample = time;
	lane->samples += samples;
}

/* Called after each round of draining. */
void fg_rate_review(struct fg_rate_controller *controller, uint64_t now);
/* Reads every counter, and leaves marks in the queue. */
void fg_rate_poll(struct fg_rate_controller *controller, uint64_t now);
