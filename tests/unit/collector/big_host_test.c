/*
 * Hosts larger than any that the tests run on, behind the fake kernel.
 */
#include "run.h"

#define CPUS 256
#define THREADS 100000
#define THREADS_PER_ACT 25600 /* a hundred on each CPU */

/* Each thread is born and sampled once, on the CPU after the last one's. None exits. */
static bool starts_a_crowd(struct fake *fake, unsigned act)
{
	uint32_t end = (uint32_t)fg_min((uint64_t)(act + 1) * THREADS_PER_ACT, THREADS);
	for (uint32_t i = act * THREADS_PER_ACT; i < end; i++) {
		int cpu = (int)(i % CPUS);
		emit_task(fake, cpu, PERF_RECORD_FORK, SERVER, CHILD + i, SERVER);
		emit_sample(fake, cpu, SERVER, CHILD + i, i % 4 ? probe_table : scan_rows, 1000);
	}
	return end < THREADS;
}

TEST(every_sample_of_256_cpus_and_100000_live_threads_is_kept)
{
	AUTO_RUN struct run run = { { .cpus = CPUS, .script = starts_a_crowd } };
	run_fgtrace(&run, "-v -a -e cache-misses -c 1000 --call-graph fp");
	assert_contains(run.said, "80% of");
	assert_recorded(&run, "server;main;probe_table 75000000\nserver;main;scan_rows 25000000");
	assert_int_equal(run.profile.events.items[0].lost, 0);
	assert_true(run.profile.tasks.len >= THREADS);
}

RUN_TESTS(cmocka_unit_test(every_sample_of_256_cpus_and_100000_live_threads_is_kept))
