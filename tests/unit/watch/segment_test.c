/*
 * The rows that threads have in a profile: summed ones, and those that go on into the next segment.
 */
#include "collector/segment/segment.h"
#include "unit.h"
#include <fgtrace/profile/summed.h>

/* Above the kernel's limit, so that no real process has it. */
#define SERVER 5000100
#define START (1000 * FG_SECOND)

struct host {
	struct fg_sink sink;
	struct fg_profile profile;
	struct fg_task_filter filter;
	struct fg_model model;
	struct fg_segmenting segmenting;
	uint64_t now;
	uint32_t last_tid;
	uint64_t summed_lives, summed_ns, own_ns;
	struct fg_wait wait; /* the latest sleep */
};

static void put(struct fg_sink *sink, struct fg_record record)
{
	struct host *host = fg_container_of(sink, struct host, sink);
	if (record.kind == FG_RECORD_WAIT && record.wait->state == FG_STATE_SLEEPING)
		host->wait = *record.wait;
	if (record.kind != FG_RECORD_THREAD_TIMES)
		return;
	const struct fg_thread_times *times = record.times;
	host->summed_lives += fg_times_end_summed_life(&host->profile, times);
	if (fg_task_is_summed(&host->profile, times->task))
		host->summed_ns += times->to - times->from;
	else if (fg_profile_thread_of(&host->profile, times->task)->tid != SERVER)
		host->own_ns += times->to - times->from;
}

static void host_init(struct host *host)
{
	*host = (struct host){ .sink.put = put, .now = START, .last_tid = SERVER };
	fg_profile_init(&host->profile);
	struct fg_model *model = &host->model;
	model->tasks = (struct fg_tasks){
		.proc = "/nonexistent",
		.profile = &host->profile,
		.symbols = fg_symbols_create(&host->profile, "/nonexistent", "/nonexistent"),
		.filter = &host->filter,
	};
	fg_model_init(model);
	fg_off_cpu_start(&model->off_cpu, &fg_sched_by_tracepoints, NULL);
	model->off_cpu.scheduler.sink = &host->sink;
	fg_model_begin(model, START);
	fg_tasks_fork(&model->tasks, SERVER, SERVER, SERVER - 1, SERVER - 1, START);
	fg_tasks_exit(&model->tasks, SERVER - 1, START);
}

static void host_deinit(struct host *host)
{
	fg_model_deinit(&host->model);
	fg_symbols_destroy(host->model.tasks.symbols);
	fg_segmenting_deinit(&host->segmenting);
	fg_profile_deinit(&host->profile);
}

#define HOST(name)                                                                                 \
	FG_AUTO(host_deinit) struct host name;                                                     \
	host_init(&(name))

/* A running thread that has named itself "job-TID" half a microsecond after its start. */
static struct fg_live_thread *start_thread(struct host *host)
{
	struct fg_tasks *tasks = &host->model.tasks;
	uint32_t tid = ++host->last_tid;
	fg_tasks_fork(tasks, SERVER, tid, SERVER, SERVER, host->now);
	struct fg_live_thread *thread = fg_tasks_find(tasks, tid);
	fg_sched_switch_in(&host->model.off_cpu.scheduler, thread->sched, host->now, NULL);
	FG_AUTO_FREE char *name = fg_format("job-%u", tid);
	fg_tasks_rename(tasks, SERVER, tid, name, false, host->now + FG_US / 2);
	host->now += FG_US;
	return thread;
}

static void run_threads(struct host *host, unsigned count, uint64_t life)
{
	for (unsigned i = 0; i < count; i++) {
		uint32_t tid = start_thread(host)->tid;
		host->now += life - FG_US;
		fg_tasks_exit(&host->model.tasks, tid, host->now);
	}
}

static void go_to_sleep(struct host *host, struct fg_live_thread *thread)
{
	struct fg_profile *profile = &host->profile;
	uint32_t frame = fg_profile_named_frame(profile, FG_LOCATION_USER, 0,
						fg_profile_intern(profile, "nap"));
	struct fg_wait wait = { .state = FG_STATE_SLEEPING,
				.stack = fg_profile_stack(profile, 0, frame) };
	fg_sched_switch_out(&host->model.off_cpu.scheduler, thread->sched, host->now, &wait);
}

TEST(short_threads_past_the_limit_add_no_rows_and_lose_no_time)
{
	HOST(host);
	run_threads(&host, FG_SHORT_THREADS_KEPT, FG_US);
	assert_int_equal(host.summed_lives, 0);
	run_threads(&host, 1000, FG_US);
	size_t rows =
		host.profile.threads.len + host.profile.tasks.len + host.profile.strings.rows.len;
	run_threads(&host, 9000, FG_US);
	assert_int_equal(host.profile.threads.len + host.profile.tasks.len +
				 host.profile.strings.rows.len,
			 rows);
	assert_int_equal(host.summed_lives, 10000);
	assert_int_equal(host.summed_ns, 10000 * FG_US);
	assert_int_equal(host.own_ns, FG_SHORT_THREADS_KEPT * FG_US);
	assert_string_equal(fg_profile_text(&host.profile, fg_vec_last(&host.profile.tasks)->name),
			    "job-*");
}

TEST(threads_that_live_long_do_not_count_towards_the_limit)
{
	HOST(host);
	run_threads(&host, FG_SHORT_THREADS_KEPT + 10, FG_SHORT_LIFE);
	assert_int_equal(host.summed_ns, 0);
}

TEST(a_summed_thread_that_hangs_has_its_whole_wait_under_its_own_id)
{
	HOST(host);
	struct fg_off_cpu *off_cpu = &host.model.off_cpu;
	run_threads(&host, FG_SHORT_THREADS_KEPT, FG_US);
	uint64_t own_before = host.own_ns;
	struct fg_live_thread *thread = start_thread(&host);
	go_to_sleep(&host, thread);
	fg_off_cpu_flush(off_cpu, host.now + FG_SECOND / 2, 0);
	fg_off_cpu_stop_summing(off_cpu, host.now);
	fg_segment_end(&host.model, host.now + 3 * FG_SECOND);

	assert_int_equal(fg_profile_thread_of(&host.profile, host.wait.task)->tid, thread->tid);
	assert_int_equal(host.wait.blocked_weight, 3 * FG_SECOND);
	assert_int_equal(host.summed_lives, 0);
	assert_int_equal(host.summed_ns + host.own_ns - own_before, 3 * FG_SECOND + FG_US);
}

TEST(the_next_segment_has_the_rows_of_an_open_wait_and_none_of_the_dead)
{
	HOST(host);
	struct fg_model *model = &host.model;
	const struct fg_profile *profile = &host.profile;
	run_threads(&host, 100, FG_US);
	struct fg_live_thread *thread = start_thread(&host);
	go_to_sleep(&host, thread);
	fg_segment_end(model, host.now + FG_SECOND);
	fg_segment_next(&host.segmenting, model, host.now + FG_SECOND);
	fg_sched_switch_in(&model->off_cpu.scheduler, thread->sched, host.now + 3 * FG_SECOND,
			   NULL);

	assert_int_equal(host.wait.start, profile->header.start);
	assert_int_equal(host.wait.blocked_weight, 2 * FG_SECOND);
	assert_string_equal(
		fg_profile_function(profile, profile->stacks.items[host.wait.stack].location),
		"nap");
	assert_int_equal(fg_tasks_row(&model->tasks, thread), host.wait.task);
	/* The blank row, the leader's and the sleeper's. */
	assert_int_equal(profile->threads.len, 3);
}

RUN_TESTS(cmocka_unit_test(short_threads_past_the_limit_add_no_rows_and_lose_no_time),
	  cmocka_unit_test(threads_that_live_long_do_not_count_towards_the_limit),
	  cmocka_unit_test(a_summed_thread_that_hangs_has_its_whole_wait_under_its_own_id),
	  cmocka_unit_test(the_next_segment_has_the_rows_of_an_open_wait_and_none_of_the_dead))
