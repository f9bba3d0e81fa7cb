#include "collector/sched/runs.h"
#include "unit.h"
#include <fgtrace/base/units.h>

#define HOG 1000
#define START (1000 * FG_SECOND)

struct host {
	struct fg_profile profile;
	struct fg_task_filter filter;
	struct fg_task_observer observer;
	struct fg_tasks tasks;
	struct fg_cpu_runs runs;
	uint64_t now;
};

static void ignore(struct fg_task_observer *observer __attribute__((unused)),
		   struct fg_live_thread *thread __attribute__((unused)),
		   uint64_t time __attribute__((unused)))
{
}

static void host_init(struct host *host)
{
	*host = (struct host){ .observer = { .changed = ignore, .exited = ignore }, .now = START };
	fg_profile_init(&host->profile);
	host->tasks = (struct fg_tasks){ .profile = &host->profile,
					 .symbols = fg_symbols_create(
						 &host->profile, "/nonexistent", "/nonexistent"),
					 .filter = &host->filter,
					 .observer = &host->observer };
}

static void host_deinit(struct host *host)
{
	fg_tasks_deinit(&host->tasks);
	fg_symbols_destroy(host->tasks.symbols);
	fg_profile_deinit(&host->profile);
}

#define HOST(name)                                                                                 \
	FG_AUTO(host_deinit) struct host name;                                                     \
	host_init(&(name))

static void run(struct host *host, uint32_t tid, uint64_t ns)
{
	if (tid != FG_UNSEEN_RUNNER)
		fg_tasks_get(&host->tasks, tid, tid, host->now);
	fg_runs_add(&host->runs, host->now, tid);
	host->now += ns;
}

/* Of a wait from `start` until now, the time given to a thread; to no known one, for 0. */
static uint64_t time_behind(struct host *host, uint64_t start, uint32_t tid)
{
	struct fg_wait wait = { .start = start, .wake = start, .end = host->now };
	fg_find_preemptors(&host->tasks, &host->runs, &wait);
	fg_wait_add_unknown_preemptor(&wait);
	uint64_t ns = 0;
	for (uint32_t i = 0; i < wait.preemptor_count; i++)
		if (fg_profile_thread_of(&host->profile, wait.preemptors[i].task)->tid == tid)
			ns += wait.preemptors[i].ns;
	return ns;
}

TEST(a_hog_keeps_its_share_however_many_others_run_after_it)
{
	HOST(host);
	const uint64_t rounds = 1000;
	uint64_t sum = 0;
	for (uint64_t round = 0; round < rounds; round++) {
		uint64_t start = host.now;
		run(&host, HOG, 80 * FG_MS);
		for (uint32_t tid = 1; tid <= 20; tid++)
			run(&host, tid, FG_MS);
		uint64_t ns = time_behind(&host, start, HOG);
		assert_in_range(ns, 65 * FG_MS, 95 * FG_MS);
		assert_int_equal(time_behind(&host, start, 0), 0);
		sum += ns;
	}
	assert_in_range(sum / rounds, 79 * FG_MS, 81 * FG_MS);
}

TEST(time_that_the_runs_do_not_cover_is_unknown)
{
	HOST(host);
	run(&host, HOG, 900 * FG_MS);
	run(&host, 1, FG_MS);
	run(&host, FG_UNSEEN_RUNNER, 50 * FG_MS);
	for (unsigned i = 0; i < FG_KEPT_RUNS - 2; i++)
		run(&host, 2, FG_MS);
	assert_int_equal(time_behind(&host, START, 0), 950 * FG_MS);
	assert_int_equal(time_behind(&host, START, 1), FG_MS);
	assert_int_equal(time_behind(&host, START, 2), (FG_KEPT_RUNS - 2) * FG_MS);
}

RUN_TESTS(cmocka_unit_test(a_hog_keeps_its_share_however_many_others_run_after_it),
	  cmocka_unit_test(time_that_the_runs_do_not_cover_is_unknown))
