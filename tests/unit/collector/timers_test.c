/*
 * The timers of a clock, against loads that are made up.
 */
#include "collector/pacing/timers.h"
#include "unit.h"
#include <fgtrace/base/units.h>
#include <string.h>

#define JOBS 4
#define JOB_NS (4 * FG_MS)
#define ROUND (250 * FG_MS)

/* Four jobs run one after another at the start of each `cycle`. Adds up the time that each is
 * given. */
static void sample_jobs(uint64_t frequency, uint64_t cycle, uint64_t length, uint64_t seed,
			uint64_t seen[JOBS])
{
	struct fg_timers timers;
	fg_timers_init(&timers, frequency, 100000, seed);
	uint64_t left[FG_TIMERS];
	memcpy(left, timers.periods, sizeof(left));
	/* Turns change only at the collector's rounds, which here keep step with the jobs. */
	for (uint64_t now = 0; now < length; now += ROUND) {
		fg_timers_advance(&timers, now + 1, 2);
		uint64_t period = timers.periods[timers.current];
		uint64_t time = now + left[timers.current];
		for (; time < now + ROUND; time += period)
			if (time % cycle < JOBS * JOB_NS)
				seen[time % cycle / JOB_NS] += period;
		left[timers.current] = time - (now + ROUND);
	}
}

TEST(jobs_that_recur_with_the_rate_asked_for_get_their_true_time)
{
	const uint64_t cycles[] = { FG_SECOND, ROUND, FG_SECOND / 49, 2 * FG_SECOND / 49 };
	const uint64_t length = 3600 * FG_SECOND;
	fg_array_each(cycle, cycles) {
		for (uint64_t seed = 0; seed < 20; seed++) {
			uint64_t seen[JOBS] = { 0 };
			sample_jobs(49, *cycle, length, seed, seen);
			uint64_t truth = length / *cycle * JOB_NS;
			/* Four standard deviations of the 700 samples that the rarest gets. */
			for (size_t job = 0; job < JOBS; job++)
				assert_in_range(seen[job], truth * 85 / 100, truth * 115 / 100);
		}
	}
}

TEST(the_mean_rate_is_the_one_asked_for_and_none_is_above_the_limit)
{
	for (uint64_t seed = 0; seed < 1000; seed++) {
		struct fg_timers timers;
		fg_timers_init(&timers, 99, 100000, seed);
		uint64_t in_100_seconds = 0;
		fg_array_each(period, timers.periods)
			in_100_seconds += 100 * FG_SECOND / *period;
		assert_in_range(in_100_seconds / FG_TIMERS, 9890, 9910);

		fg_timers_init(&timers, 25000, 25000, seed);
		fg_array_each(period, timers.periods)
			assert_true(*period >= 40 * FG_US);
	}
}

RUN_TESTS(cmocka_unit_test(jobs_that_recur_with_the_rate_asked_for_get_their_true_time),
	  cmocka_unit_test(the_mean_rate_is_the_one_asked_for_and_none_is_above_the_limit))
