/*
 * Sets the niceness of the thread that takes records from the queue. At the lowest, it would keep
 * the recorded program off a CPU that they share for as long as a symbol table takes to read. At
 * an ordinary one, it would get nowhere beside hundreds of runnable tasks. So it has the lowest
 * only while it needs it.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/* A zeroed one changes nothing. Once it is set up, the draining thread alone uses it. */
struct fg_priority {
	_Atomic pid_t thread;
	clockid_t clock; /* of that thread's CPU time */
	int usual_niceness;
	uint64_t raised_until; /* 0 while the niceness is the usual one */
	uint64_t behind_since, cpu_ns;
};

/* For the calling thread, which has the lowest niceness that it may have so far. */
void fg_priority_init(struct fg_priority *priority, int usual_niceness);
/* For each round. `behind`: the thread has not taken what the last round gave it. */
void fg_priority_review(struct fg_priority *priority, bool behind, uint64_t now);
/* For the end of a recording, which must not wait for a CPU. */
void fg_priority_raise(struct fg_priority *priority);
