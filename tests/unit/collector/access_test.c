/*
 * Hosts that refuse things: what is recorded all the same, and what the user is told.
 */
#include "run.h"
#include <errno.h>
#include <unistd.h>

static void expect_denial(int paranoid, const char *words, int enough)
{
	AUTO_RUN struct run run = { { .paranoid = paranoid } };
	run_fgtrace(&run, words);
	FG_AUTO_FREE char *cause = fg_format("kernel.perf_event_paranoid is %d", paranoid);
	FG_AUTO_FREE char *fix = fg_format("sudo sysctl kernel.perf_event_paranoid=%d", enough);
	assert_int_equal(run.status, 1);
	assert_contains(run.said, cause);
	/* A root that is refused is in a container, where sudo is no help. */
	assert_contains(run.said, geteuid() ? fix : "CAP_PERFMON");
}

TEST(each_paranoid_level_is_told_with_its_fix)
{
	expect_denial(1, "-a -e cache-misses", 0);
	expect_denial(2, "-a -e cache-misses", 0);
	expect_denial(2, "-e context-switches -- true", 1);
	expect_denial(3, "-e cache-misses -- true", 2);
	expect_denial(4, "-e cache-misses -- true", 2);
}

static void expect_refusal(int errnum, const char *status, const char *cause, const char *fix)
{
	AUTO_RUN struct run run = { { .refuses_all = errnum } };
	run_init(&run);
	unit_write_text(run.fake.proc, "self/status", status);
	run_fgtrace(&run, "-a -e cache-misses");
	assert_int_equal(run.status, 1);
	assert_contains(run.said, cause);
	assert_contains(run.said, fix);
}

TEST(seccomp_a_security_module_and_a_kernel_without_perf_are_told_apart)
{
	expect_refusal(EPERM, "Name:\tx\nSeccomp:\t2\n", "seccomp", "--cap-add SYS_ADMIN");
	expect_refusal(ENOSYS, "Name:\tx\nSeccomp:\t2\n", "seccomp", "--cap-add SYS_ADMIN");
	expect_refusal(ENOSYS, "Name:\tx\nSeccomp:\t0\n", "no perf events", "CONFIG_PERF_EVENTS");
	expect_refusal(EACCES, "Name:\tx\nSeccomp:\t0\n", "security policy", "SELinux");
}

static bool command_runs(struct fake *fake, unsigned act)
{
	(void)act;
	uint32_t pid = (uint32_t)fake_sampler(fake, 0)->pid;
	emit_comm(fake, 0, pid, pid, "job", true);
	emit_mmap(fake, 0, pid);
	emit_task(fake, 0, PERF_RECORD_FORK, CHILD, CHILD, pid);
	emit_sample(fake, 0, pid, pid, probe_table, 500);
	emit_sample(fake, 1, CHILD, CHILD, scan_rows, 40);
	return false;
}

TEST(an_unprivileged_command_gets_inherited_events_of_its_own)
{
	for (int paranoid = 1; paranoid <= 2; paranoid++) {
		AUTO_RUN struct run run = { { .paranoid = paranoid, .script = command_runs } };
		run_fgtrace(&run, "-e cache-misses -- sleep 200");
		assert_recorded(&run, "job;main;probe_table 500\njob;main;scan_rows 40");
		for (int cpu = 0; cpu < 2; cpu++) {
			const struct fake_event *events[] = { fake_sampler(&run.fake, cpu),
							      fake_tracker(&run.fake, cpu) };
			for (size_t i = 0; i < 2; i++) {
				assert_true(events[i]->pid > 0);
				assert_true(events[i]->attr.inherit);
				assert_true(events[i]->attr.enable_on_exec);
				assert_int_equal(events[i]->attr.exclude_kernel, paranoid == 2);
			}
		}
		assert_int_equal(*run_notice(&run, "user-only") != '\0', paranoid == 2);
	}
}

TEST(refused_rings_are_halved_until_they_fit)
{
	AUTO_RUN struct run run = { { .largest_ring = 200 << 10, .script = sample_each_cpu } };
	run_fgtrace(&run, "-a -e cache-misses");
	assert_recorded(&run, "server;main;probe_table 3000");
	assert_int_equal(fake_tracker(&run.fake, 1)->ring_size, 128 << 10);
}

TEST(when_no_ring_fits_the_limit_is_named)
{
	AUTO_RUN struct run run = { { .largest_ring = 4096 } };
	run_fgtrace(&run, "-a -e cache-misses");
	assert_int_equal(run.status, 1);
	assert_contains(run.said, "kernel.perf_event_mlock_kb");
}

TEST(rings_for_256_cpus_fit_in_256_mib_and_copies_stay_whole)
{
	const char *const lines[] = { "-a -e cache-misses", "-a -e cache-misses -F 9999",
				      "-a -e page-faults" };
	fg_array_each(line, lines) {
		AUTO_RUN struct run run = { { .cpus = 256 } };
		run_fgtrace(&run, *line);
		assert_int_equal(run.status, 0);
		uint64_t total = 0;
		for (int cpu = 0; cpu < 256; cpu++) {
			total += fake_tracker(&run.fake, cpu)->ring_size;
			assert_true(fake_sampler(&run.fake, cpu)->attr.sample_stack_user >= 24576);
		}
		assert_in_range(total, 1, 256 << 20);
	}
}

RUN_TESTS(cmocka_unit_test(each_paranoid_level_is_told_with_its_fix),
	  cmocka_unit_test(seccomp_a_security_module_and_a_kernel_without_perf_are_told_apart),
	  cmocka_unit_test(an_unprivileged_command_gets_inherited_events_of_its_own),
	  cmocka_unit_test(refused_rings_are_halved_until_they_fit),
	  cmocka_unit_test(when_no_ring_fits_the_limit_is_named),
	  cmocka_unit_test(rings_for_256_cpus_fit_in_256_mib_and_copies_stay_whole))
