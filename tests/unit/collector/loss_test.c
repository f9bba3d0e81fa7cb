/*
 * What the kernel does not deliver: multiplexing, throttling, lost records, and reused ids.
 */
#include "run.h"

#define ALL "-a -e cache-misses"
#define BURST 200

static bool counts_a_quarter(struct fake *fake, unsigned act)
{
	for (int cpu = 0; cpu < fake->cpus; cpu++)
		fake_sampler(fake, cpu)->counters = (struct counters){ 0, 4000000, 1000000 };
	return sample_each_cpu(fake, act);
}

TEST(multiplexed_weights_are_scaled)
{
	AUTO_RUN struct run run = { { .script = counts_a_quarter } };
	run_fgtrace(&run, ALL);
	assert_recorded(&run, "server;main;probe_table 12000");
	assert_contains(run_notice(&run, "multiplexed"), "25");
}

static bool throttles(struct fake *fake, unsigned act)
{
	for (int i = 0; i < 3; i++) {
		struct fake_event *event = fake_sampler(fake, i % 2);
		struct fg_buffer record = { 0 };
		lay_throttle(&record, &event->attr, fake_stamp(fake, event, SERVER, SERVER));
		fake_write(fake, event, &record);
	}
	return sample_each_cpu(fake, act);
}

TEST(throttling_is_told_of_the_event_that_it_hit)
{
	AUTO_RUN struct run run = { { .script = throttles } };
	run_fgtrace(&run, "-a -e cycles,cache-misses");
	assert_int_equal(run.status, 0);
	assert_contains(run_notice(&run, "throttled"), "throttled cache-misses 3 times");
}

static bool loses_in_the_middle(struct fake *fake, unsigned act)
{
	sample_each_cpu(fake, act);
	fake_lose(fake_sampler(fake, 0), 30);
	fake_lose(fake_sampler(fake, 1), 7);
	return sample_each_cpu(fake, act);
}

/* The write that brings the report is not a sample, and is the last. */
static bool loses_before_an_exit(struct fake *fake, unsigned act)
{
	sample_each_cpu(fake, act);
	sample_each_cpu(fake, act);
	fake_lose(fake_sampler(fake, 1), 37);
	emit_task(fake, 1, PERF_RECORD_EXIT, OTHER, OTHER, 1);
	return false;
}

TEST(lost_samples_are_counted_once_with_or_without_the_kernels_count)
{
	for (unsigned i = 0; i < 4; i++) {
		AUTO_RUN struct run run = { { .lacks = i & 1 ? LACKS_LOST : 0 } };
		run.fake.script = i & 2 ? loses_before_an_exit : loses_in_the_middle;
		run_fgtrace(&run, ALL);
		assert_recorded(&run, "server;main;probe_table 6000");
		assert_int_equal(run.profile.events.items[0].lost, 37);
		assert_contains(run_notice(&run, "samples-lost"), "37 samples of cache-misses");
	}
}

static bool overflows_at_the_end(struct fake *fake, unsigned act)
{
	(void)act;
	while (fake_sampler(fake, 0)->counters.lost < 5)
		emit_sample(fake, 0, SERVER, SERVER, scan_rows, 1);
	return false;
}

TEST(a_loss_that_no_record_reports_is_read_from_the_counter)
{
	const char *const lines[] = { ALL, "-a -e cpu-clock" };
	fg_array_each(line, lines) {
		AUTO_RUN struct run run = { { .cpus = 1, .script = overflows_at_the_end } };
		run_fgtrace(&run, *line);
		assert_int_equal(run.status, 0);
		assert_int_equal(run.profile.events.items[0].lost, 5);
	}
}

TEST(a_loss_at_the_end_that_an_old_kernel_cannot_count_is_still_told)
{
	AUTO_RUN struct run run = {
		{ .cpus = 1, .lacks = LACKS_LOST, .script = overflows_at_the_end }
	};
	run_fgtrace(&run, ALL);
	assert_int_equal(run.status, 0);
	assert_contains(run_notice(&run, "loss-unknown"), "may have been lost");
}

static size_t identities(const struct run *run, uint32_t first_tid, uint32_t last_tid)
{
	size_t count = 0;
	fg_vec_each(thread, &run->profile.threads)
		count += thread->tid >= first_tid && thread->tid <= last_tid;
	return count;
}

/* The target's exit is lost too, so only the repair can end the recording. */
static bool burst_of_threads(struct fake *fake, unsigned act)
{
	show_process(fake, CHILD, "pool", SERVER);
	for (uint32_t tid = CHILD + 1; tid <= CHILD + BURST; tid++)
		show_thread(fake, CHILD, tid, "worker", 'S', SERVER);
	show_thread(fake, SERVER, SERVER, "server", 'Z', 1);
	fake_lose(fake_tracker(fake, 0), BURST + 2);
	return sample_each_cpu(fake, act);
}

TEST(threads_whose_forks_were_lost_are_found_in_proc)
{
	for (unsigned lacks = 0; lacks <= LACKS_LOST; lacks += LACKS_LOST) {
		AUTO_RUN struct run run = {
			{ .lacks = lacks, .script = burst_of_threads, .ends_by_itself = true }
		};
		run_fgtrace(&run, "-e cache-misses -p 5000100 -d 60");
		assert_recorded(&run, "server;main;probe_table 3000");
		assert_int_equal(identities(&run, CHILD + 1, CHILD + BURST), BURST);
		assert_contains(run_notice(&run, lacks ? "samples-lost" : "task-records-lost"),
				"202 ");
	}
}

/* Ids have wrapped round, so that descendants come both before and after their parents. */
static bool lost_generations(struct fake *fake, unsigned act)
{
	const uint32_t line[] = { SERVER,    CHILD + 5, CHILD + 1, CHILD + 4,
				  CHILD + 2, CHILD + 3, CHILD };
	for (size_t i = 1; i < FG_COUNT(line); i++)
		show_process(fake, line[i], "heir", line[i - 1]);
	show_thread(fake, SERVER, SERVER, "server", 'Z', 1);
	fake_lose(fake_tracker(fake, 0), FG_COUNT(line));
	return sample_each_cpu(fake, act);
}

TEST(lost_descendants_are_followed_in_whatever_order_proc_lists_them)
{
	AUTO_RUN struct run run = { { .script = lost_generations, .ends_by_itself = true } };
	run_fgtrace(&run, "-e cache-misses -p 5000100 -d 60");
	assert_int_equal(identities(&run, CHILD, CHILD + 5), 6);
}

static bool reuses_an_id(struct fake *fake, unsigned act)
{
	(void)act;
	for (int cpu = 0; cpu < 2; cpu++) {
		emit_task(fake, cpu, PERF_RECORD_FORK, SERVER, CHILD, SERVER);
		emit_sample(fake, cpu, SERVER, CHILD, cpu ? scan_rows : probe_table, 9);
		emit_task(fake, cpu, PERF_RECORD_EXIT, SERVER, CHILD, 1);
	}
	emit_task(fake, 0, PERF_RECORD_EXIT, SERVER, SERVER, 1);
	return false;
}

TEST(a_new_thread_with_a_dead_threads_id_is_another_identity)
{
	AUTO_RUN struct run run = { { .script = reuses_an_id, .ends_by_itself = true } };
	run_fgtrace(&run, "-e cache-misses -p 5000100");
	assert_recorded(&run, "server;main;probe_table 9\nserver;main;scan_rows 9");
	assert_int_equal(identities(&run, CHILD, CHILD), 2);
}

RUN_TESTS(cmocka_unit_test(multiplexed_weights_are_scaled),
	  cmocka_unit_test(throttling_is_told_of_the_event_that_it_hit),
	  cmocka_unit_test(lost_samples_are_counted_once_with_or_without_the_kernels_count),
	  cmocka_unit_test(a_loss_that_no_record_reports_is_read_from_the_counter),
	  cmocka_unit_test(a_loss_at_the_end_that_an_old_kernel_cannot_count_is_still_told),
	  cmocka_unit_test(threads_whose_forks_were_lost_are_found_in_proc),
	  cmocka_unit_test(lost_descendants_are_followed_in_whatever_order_proc_lists_them),
	  cmocka_unit_test(a_new_thread_with_a_dead_threads_id_is_another_identity))
