/*
 * --call-graph lbr: what is asked for, what is settled for, and the stacks that come of it.
 */
#include "run.h"
#include <fgtrace/base/file.h>
#include <fgtrace/base/text.h>
#include <stdio.h>
#include <string.h>

#define LBR "-a -e cycles --call-graph lbr"
#define ESSENTIAL (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK)
#define TERSE (PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES)

/* Frame pointers give only junk here. The fake's LBR holds 8 calls. */
static void emit_calls(struct fake *fake, size_t count, bool from_main, uint64_t period)
{
	const uint64_t chain[] = { PERF_CONTEXT_USER, INSIDE(probe_table), 0x10 };
	struct perf_branch_entry calls[8];
	for (size_t i = 0; i < count; i++)
		calls[i] = (struct perf_branch_entry){
			from_main && i == count - 1 ? INSIDE(main) : INSIDE(scan_rows),
			(i ? INSIDE(scan_rows) : INSIDE(probe_table)) - 1,
		};
	emit_taken(fake, 0, SERVER, SERVER,
		   (struct taken){ chain[1], period, .chain = chain, 3, calls, count });
}

static bool whole_stack(struct fake *fake, unsigned act)
{
	(void)act;
	emit_calls(fake, 2, true, 70);
	return false;
}

TEST(branch_options_are_given_up_newest_first_and_the_stacks_stay_right)
{
	const uint64_t cases[][2] = {
		{ 0, ESSENTIAL | TERSE | PERF_SAMPLE_BRANCH_HW_INDEX },
		{ LACKS_HW_INDEX, ESSENTIAL | TERSE },
		{ LACKS_HW_INDEX | LACKS_NO_FLAGS, ESSENTIAL },
	};
	for (size_t i = 0; i < FG_COUNT(cases); i++) {
		AUTO_RUN struct run run = { { .lacks = cases[i][0], .script = whole_stack } };
		run_fgtrace(&run, LBR);
		assert_recorded(&run, "server;main;scan_rows;probe_table 70");
		const struct fake_event *event = fake_sampler(&run.fake, 1);
		assert_int_equal(event->attr.branch_sample_type, cases[i][1]);
		assert_int_equal(event->attr.sample_stack_user, 0);
		assert_int_equal(event->pid, -1);
		assert_contains(run_notice(&run, "lbr-short"), "context switch");
	}
}

/* What follows a field's name in the first attribute that has it. */
static char *printed_field(const char *text, const char *name)
{
	const char *at = strstr(text, name) ?: name;
	at += strlen(name);
	at += strspn(at, " ");
	return fg_strndup(at, strcspn(at, "\n"));
}

TEST(the_attribute_is_the_one_that_perf_asks_for)
{
	FG_AUTO_BUFFER struct fg_buffer perf = { 0 };
	/* perf mounts tracefs unasked, so it gets a mount namespace of its own. */
	FILE *pipe = popen("unshare -m perf record -vv -N --call-graph lbr -e cycles "
			   "-o /dev/null true 2>&1",
			   "r");
	assert_non_null(pipe);
	fg_read_fd(fileno(pipe), 1 << 24, &perf);
	pclose(pipe);
	if (!strstr(fg_buffer_text(&perf), "  branch_sample_type")) {
		fg_buffer_deinit(&perf);
		skip_because("perf is not installed, or cannot be given a mount namespace");
	}
	AUTO_RUN struct run run = { 0 };
	run_fgtrace(&run, LBR " -v");
	FG_AUTO_FREE char *theirs = printed_field(perf.bytes, "  branch_sample_type");
	FG_AUTO_FREE char *ours = printed_field(run.said, "  branch_sample_type");
	assert_string_equal(ours, theirs);
	FG_AUTO_FREE char *their_fields = printed_field(perf.bytes, "  sample_type");
	FG_AUTO_FREE char *our_fields =
		printed_field(strstr(run.said, "for cycles") ?: "", "  sample_type");
	const char *const fields[] = { "CALLCHAIN", "BRANCH_STACK", "STACK_USER", "REGS_USER" };
	fg_array_each(field, fields)
		assert_int_equal(!strstr(our_fields, *field), !strstr(their_fields, *field));
}

static bool cut_stacks(struct fake *fake, unsigned act)
{
	(void)act;
	emit_calls(fake, 8, false, 5);
	emit_calls(fake, 1, false, 3);
	return false;
}

TEST(a_full_lbr_is_truncated_and_a_wiped_one_broken)
{
	AUTO_RUN struct run run = { { .script = cut_stacks } };
	run_fgtrace(&run, LBR);
	assert_recorded(&run, "server;[broken];scan_rows;probe_table 3\n"
			      "server;[truncated];scan_rows;scan_rows;scan_rows;scan_rows;"
			      "scan_rows;scan_rows;scan_rows;scan_rows;probe_table 5");
}

TEST(a_lone_command_has_its_own_events_which_keep_the_lbr)
{
	AUTO_RUN struct run run = { 0 };
	run_fgtrace(&run, "-e cycles --call-graph lbr -- sleep 200");
	assert_int_equal(run.status, 0);
	const struct fake_event *event = fake_sampler(&run.fake, 1);
	assert_true(event->pid > 0 && event->attr.inherit && event->attr.enable_on_exec);
	assert_true(event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	assert_string_equal(run_notice(&run, "lbr-short"), "");
}

static void expect_fallback(struct run *run, const char *words, const char *why)
{
	run->fake.script = sample_each_cpu;
	run_fgtrace(run, words);
	assert_int_equal(run->status, 0);
	assert_contains(run->folded, "server;main;probe_table ");
	assert_contains(run_notice(run, "lbr-fallback"), why);
	for (int cpu = 0; cpu < run->fake.cpus; cpu++) {
		const struct perf_event_attr *attr = &fake_sampler(&run->fake, cpu)->attr;
		assert_false(attr->sample_type & PERF_SAMPLE_BRANCH_STACK);
		assert_true(attr->sample_type & PERF_SAMPLE_STACK_USER);
	}
}

TEST(a_software_event_falls_back_to_auto)
{
	AUTO_RUN struct run run = { 0 };
	expect_fallback(&run, "-a -e page-faults --call-graph lbr", "not a hardware event");
}

TEST(a_processor_without_an_lbr_falls_back_to_auto)
{
	AUTO_RUN struct run run = { { .no_lbr = true } };
	expect_fallback(&run, LBR, "refused it");
}

TEST(a_core_type_without_an_lbr_is_not_silently_left_out)
{
	AUTO_RUN struct run run = { { .small_cores = 1, .small_cores_lack_lbr = true } };
	expect_fallback(&run, LBR, "refused it");
}

TEST(a_core_type_without_the_event_is_told_of_under_lbr_too)
{
	AUTO_RUN struct run run = { { .small_cores = 1, .small_cores_lack_event = true } };
	run_fgtrace(&run, LBR);
	assert_contains(run_notice(&run, "cores-uncovered"), "missing on 1 CPU");
}

RUN_TESTS(cmocka_unit_test(branch_options_are_given_up_newest_first_and_the_stacks_stay_right),
	  cmocka_unit_test(the_attribute_is_the_one_that_perf_asks_for),
	  cmocka_unit_test(a_full_lbr_is_truncated_and_a_wiped_one_broken),
	  cmocka_unit_test(a_lone_command_has_its_own_events_which_keep_the_lbr),
	  cmocka_unit_test(a_software_event_falls_back_to_auto),
	  cmocka_unit_test(a_processor_without_an_lbr_falls_back_to_auto),
	  cmocka_unit_test(a_core_type_without_an_lbr_is_not_silently_left_out),
	  cmocka_unit_test(a_core_type_without_the_event_is_told_of_under_lbr_too))
