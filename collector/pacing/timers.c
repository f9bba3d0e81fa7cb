#include "timers.h"
#include <fgtrace/base/memory.h>
#include <fgtrace/base/units.h>
#include <string.h>

#define SHORTEST_MEAN_TURN (250 * FG_MS)
#define PERIODS_IN_MEAN_TURN 25
#define MOST_TURNS_PER_SECOND 64 /* on all CPUs */

static double between(struct fg_timers *timers, double least, double most)
{
	return least + (most - least) * erand48(timers->random);
}

void fg_timers_init(struct fg_timers *timers, uint64_t frequency, uint64_t most, uint64_t seed)
{
	*timers = (struct fg_timers){ 0 };
	/* Seeds that are close would otherwise begin with numbers that are close. */
	seed = seed * UINT64_C(0x9e3779b97f4a7c15) >> 16;
	memcpy(timers->random, &seed, sizeof(timers->random));
	/* None is the very rate asked for, which is the likeliest to be a workload's too. */
	double near = between(timers, 0.02, 0.06) * (between(timers, 0, 1) < 0.5 ? -1 : 1);
	double faster = between(timers, 0.1, 0.2);
	const double changes[FG_TIMERS] = { near, faster, -(near + faster) };
	for (unsigned i = 0; i < FG_TIMERS; i++)
		timers->periods[i] = fg_max((uint64_t)(FG_SECOND / (1 + changes[i])) / frequency,
					    (FG_SECOND + most - 1) / most);
}

void fg_timers_advance(struct fg_timers *timers, uint64_t now, uint64_t cpu_count)
{
	if (now < timers->turn_ends)
		return;
	if (timers->turn_ends)
		timers->current =
			(timers->current + (unsigned)between(timers, 1, FG_TIMERS)) % FG_TIMERS;
	uint64_t mean = fg_max(SHORTEST_MEAN_TURN, PERIODS_IN_MEAN_TURN * timers->periods[0]);
	mean = fg_max(mean, cpu_count * FG_SECOND / MOST_TURNS_PER_SECOND);
	timers->turn_ends = now + (uint64_t)((double)mean * between(timers, 0.5, 1.5));
}
