/*
 * Hybrid processors, and kernels back to 3.10.
 */
#include "run.h"
#include <unistd.h>

TEST(one_event_covers_both_core_types)
{
	AUTO_RUN struct run run = { { .cpus = 4, .small_cores = 2, .script = sample_each_cpu } };
	run_fgtrace(&run, "-a -e cache-misses --strict");
	assert_recorded(&run, "server;main;probe_table 15000");
	assert_int_equal(run.profile.events.len, 1);
	for (int cpu = 0; cpu < 4; cpu++) {
		uint64_t pmu = cpu < 2 ? BIG_CORE_PMU : SMALL_CORE_PMU;
		assert_int_equal(fake_sampler(&run.fake, cpu)->attr.config,
				 pmu << 32 | PERF_COUNT_HW_CACHE_MISSES);
	}
}

TEST(a_core_type_that_lacks_the_event_is_left_out_with_a_notice)
{
	AUTO_RUN struct run run = { { .cpus = 4,
				      .small_cores = 2,
				      .small_cores_lack_event = true,
				      .script = sample_each_cpu } };
	run_fgtrace(&run, "-a -e cache-misses");
	assert_recorded(&run, "server;main;probe_table 3000");
	assert_contains(run_notice(&run, "cores-uncovered"), "missing on 2 CPUs");
}

TEST(a_kernel_that_refuses_the_pmu_type_gets_the_plain_config)
{
	AUTO_RUN struct run run = {
		{ .small_cores = 1, .lacks = LACKS_TYPED_CONFIG, .script = sample_each_cpu }
	};
	run_fgtrace(&run, "-a -e cache-misses --strict");
	assert_recorded(&run, "server;main;probe_table 3000");
	assert_int_equal(fake_sampler(&run.fake, 1)->attr.config, PERF_COUNT_HW_CACHE_MISSES);
	assert_true(fake_sampler(&run.fake, 1)->attr.exclude_guest);
}

/* A shell without mappings starts the program; then the program only changes its name. */
static bool shell_starts_program(struct fake *fake, unsigned act)
{
	(void)act;
	show_process(fake, CHILD, "job2", CHILD - 1);
	emit_task(fake, 0, PERF_RECORD_FORK, CHILD, CHILD, CHILD - 1);
	emit_comm(fake, 1, CHILD, CHILD, "job", true);
	emit_mmap(fake, 1, CHILD);
	emit_sample(fake, 0, CHILD, CHILD, probe_table, 600);
	emit_comm(fake, 0, CHILD, CHILD, "job2", false);
	emit_sample(fake, 1, CHILD, CHILD, scan_rows, 50);
	emit_sample(fake, 1, OTHER, OTHER, scan_rows, 4);
	return false;
}

static void record_exec(struct run *run)
{
	run->fake.script = shell_starts_program;
	run_init(run);
	show_thread(&run->fake, CHILD - 1, CHILD - 1, "sh", 'S', 1);
	FG_AUTO_FREE char *link = fg_format("%s/%u/exe", run->fake.proc, CHILD - 1);
	assert_int_equal(symlink("/bin/sh", link), 0);
	run_fgtrace(run, "-a -e cache-misses --comm job*");
	assert_recorded(run, "job2;main;scan_rows 50\njob;main;probe_table 600");
	const struct fg_task *task = fg_vec_last(&run->profile.tasks);
	assert_contains(fg_profile_text(&run->profile, task->executable), "collector-kernels");
}

TEST(linux_3_10_records_an_exec_on_its_own_clock)
{
	AUTO_RUN struct run run = { { .lacks = LINUX_3_10 } };
	record_exec(&run);
	assert_true(run.fake.clock_probed_at);
}

TEST(the_backports_of_rhel_7_are_used)
{
	AUTO_RUN struct run run = { { .lacks = RHEL_7 } };
	record_exec(&run);
	const struct perf_event_attr *attr = &fake_tracker(&run.fake, 0)->attr;
	assert_true(attr->mmap2 && attr->comm_exec && attr->use_clockid);
	assert_int_equal(attr->config, PERF_COUNT_SW_DUMMY);
}

TEST(a_missing_feature_does_not_cost_the_newer_ones)
{
	AUTO_RUN struct run run = { { .lacks = LACKS_COMM_EXEC } };
	record_exec(&run);
	const struct perf_event_attr *attr = &fake_tracker(&run.fake, 0)->attr;
	assert_true(attr->use_clockid && attr->read_format & FORMAT_LOST);
}

RUN_TESTS(cmocka_unit_test(one_event_covers_both_core_types),
	  cmocka_unit_test(a_core_type_that_lacks_the_event_is_left_out_with_a_notice),
	  cmocka_unit_test(a_kernel_that_refuses_the_pmu_type_gets_the_plain_config),
	  cmocka_unit_test(linux_3_10_records_an_exec_on_its_own_clock),
	  cmocka_unit_test(the_backports_of_rhel_7_are_used),
	  cmocka_unit_test(a_missing_feature_does_not_cost_the_newer_ones))
