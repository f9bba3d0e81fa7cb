/*
 * Keeps a clock from falling into step with periodic work.
 *
 * The kernel's timer has a fixed period. Changing that restarts the timer, so the moment after each
 * change would never be sampled, and that moment is fgtrace's own. But a timer that is disabled
 * keeps the time that it has left. So each CPU has a few timers, whose periods are drawn at random
 * around the one asked for, and they take turns of random length. Every instant then belongs to
 * one timer, which is as likely to fire in it as in any other, and a sample weighs its period.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FG_TIMERS 3

struct fg_timers {
	uint64_t periods[FG_TIMERS]; /* in nanoseconds */
	unsigned current;
	uint64_t turn_ends; /* 0 until the first turn has been drawn */
	unsigned short random[3];
};

/* Their mean rate is `frequency`, unless `most` cuts the fastest. The first is the nearest to it.
 */
void fg_timers_init(struct fg_timers *timers, uint64_t frequency, uint64_t most, uint64_t seed);
/* Moves `current` on if its turn is over. A change interrupts a CPU, so many take longer turns. */
void fg_timers_advance(struct fg_timers *timers, uint64_t now, uint64_t cpu_count);
