#include "rig.h"

/* Totals, in microseconds. */
struct report {
	int64_t origin, time, wait_start, wake;
	uint64_t us[FG_KNOWN_STATES], switches;
	enum fg_state state, blocked_state;
	uint32_t waits[FG_WAIT_BUCKETS];
};

static void tell(struct rig *rig, struct report report)
{
	struct fg_totals totals = {
		.origin = AT(report.origin),
		.time = AT(report.time),
		.switches = report.switches,
		.waits = report.waits,
		.state = report.state,
		.blocked_state = report.blocked_state ?: report.state,
		.wait_start = AT(report.wait_start),
		.wake = AT(report.wake),
	};
	for (enum fg_state state = 0; state < FG_KNOWN_STATES; state++)
		totals.ns[state] = report.us[state] * FG_US;
	fg_sched_totals(&rig->scheduler, &rig->thread, &totals);
}

static void capture_weighed(struct rig *rig, int64_t start, int64_t wake, int64_t end,
			    uint64_t blocked_us)
{
	struct fg_wait wait = { AT(start), AT(wake), AT(end), .stack = STACK, .state = SLEEPING };
	wait.blocked_weight = blocked_us * FG_US;
	wait.runnable_weight = wait.end - wait.wake;
	fg_sched_captured(&rig->scheduler, &rig->thread, &wait);
}

static void capture(struct rig *rig, int64_t start, int64_t wake, int64_t end)
{
	capture_weighed(rig, start, wake, end, (uint64_t)(wake - start));
}

static void set_waker(struct rig *rig, int64_t us)
{
	rig->thread.waker = (struct fg_waker){ AT(us), WAKER, WAKER_STACK };
}

TEST(a_captured_wait_takes_only_the_waker_that_ended_it)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	set_waker(rig, 200);
	capture(rig, 100, 200, 210);
	set_waker(rig, 250);
	capture(rig, 300, 400, 410);
	set_waker(rig, 498);
	capture(rig, 500, 500, 510);
	set_waker(rig, 600);
	capture(rig, 2000, 2000, 2010);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 200, 210)->waker, WAKER);
	assert_int_equal(rig_assert_wait(rig, 1, SLEEPING, 300, 400, 410)->waker, 0);
	assert_int_equal(rig_assert_wait(rig, 2, SLEEPING, 500, 500, 510)->waker, WAKER);
	assert_int_equal(rig_assert_wait(rig, 3, SLEEPING, 2000, 2000, 2010)->waker, 0);
}

TEST(a_wait_that_is_open_at_the_end_does_not_take_an_older_waker)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	set_waker(rig, 100);
	tell(rig, (struct report){ .time = 1000,
				   .us = { 500, 100, 400 },
				   .state = RUNNABLE,
				   .blocked_state = SLEEPING,
				   .wait_start = 500,
				   .wake = 900 });
	rig_end(rig, 1000);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 500, 900, 1000)->waker, 0);
}

TEST(time_that_no_wait_stands_for_is_a_remainder)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	capture_weighed(rig, 100, 110, 110, 250);
	tell(rig, (struct report){ .time = 1000, .us = { 660, 40, 300 } });
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 660, [RUNNABLE] = 40, [SLEEPING] = 300);
	assert_int_equal(rig->waits.len, 3);
	const struct fg_wait *waits = rig->waits.items;
	assert_int_equal(waits[0].flags, FG_WAIT_SAMPLED);
	assert_true(waits[1].flags & waits[2].flags & FG_WAIT_REMAINDER);
	assert_int_equal(waits[1].runnable_weight, 40 * FG_US);
	assert_int_equal(waits[2].blocked_weight, 50 * FG_US);
	assert_int_equal(waits[2].stack, NO_STACK);
}

TEST(a_sleep_that_stands_for_other_blocked_time_leaves_no_remainder_of_it)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	capture_weighed(rig, 100, 110, 110, 250);
	tell(rig, (struct report){ .time = 1000, .us = { 700, 0, 100, 200 } });
	rig_end(rig, 1000);
	assert_int_equal(rig->waits.len, 2);
	assert_int_equal(rig->waits.items[1].state, UNINTERRUPTIBLE);
	assert_int_equal(rig->waits.items[1].blocked_weight, 50 * FG_US);
}

TEST(a_sampled_wait_from_before_the_following_is_dropped)
{
	RIG(rig, true);
	rig_follow(rig, 500, UNKNOWN);
	capture_weighed(rig, 100, 110, 110, 250);
	assert_int_equal(rig->waits.len, 0);
}

TEST(a_hung_thread_gets_its_stack_from_an_observation)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	for (int64_t us = 100; us <= 1000; us += 100) {
		tell(rig, (struct report){
				  .time = us, .us[SLEEPING] = (uint64_t)us, .state = SLEEPING });
		if (us == 100)
			rig_observe(rig, us, SLEEPING);
		rig_flush(rig, us);
	}
	assert_int_equal(rig->times.len, 2);
	assert_int_equal(rig->times.items[1].stack, OBSERVED_STACK);
	assert_int_equal(rig->times.items[1].since, START);
	rig_end(rig, 1000);
	assert_states(rig, [SLEEPING] = 1000);
	const struct fg_wait *wait = rig_assert_wait(rig, 0, SLEEPING, 0, 1000, 1000);
	assert_int_equal(wait->flags, FG_WAIT_OPEN_START | FG_WAIT_OPEN_END);
	assert_int_equal(wait->futex, FUTEX);
}

TEST(a_wait_captured_after_the_end_is_written_once)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	rig->scheduler.end = AT(1000);
	capture(rig, 400, 1100, 1200);
	tell(rig,
	     (struct report){
		     .time = 1000, .us = { 400, 0, 600 }, .state = SLEEPING, .wait_start = 400 });
	rig_end(rig, 1000);
	assert_int_equal(rig->waits.len, 1);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 400, 1000, 1000)->stack, STACK);
}

TEST(a_thread_that_was_passed_over_counts_only_if_it_ends_without_a_stack)
{
	for (int runs_again = 0; runs_again <= 1; runs_again++) {
		RIG(rig, true);
		rig_find(rig, UNKNOWN);
		rig->scheduler.end = AT(1000);
		rig->thread.passed_over = true;
		if (runs_again)
			capture(rig, 400, 1100, 1200);
		tell(rig, (struct report){ .time = 1000,
					   .us = { 400, 0, 600 },
					   .state = SLEEPING,
					   .wait_start = 400 });
		rig_end(rig, 1000);
		assert_int_equal(rig->waits.items[0].stack, runs_again ? STACK : NO_STACK);
		assert_int_equal(rig->scheduler.unobserved, !runs_again);
	}
}

TEST(a_wait_captured_after_the_last_totals_is_written_once)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	tell(rig,
	     (struct report){
		     .time = 500, .us = { 400, 0, 100 }, .state = SLEEPING, .wait_start = 400 });
	capture(rig, 400, 600, 610);
	rig_exit(rig, 1000);
	assert_states(rig, [RUNNING] = 400, [SLEEPING] = 100, [UNKNOWN] = 500);
	assert_int_equal(rig->waits.len, 1);
}

TEST(a_life_runs_from_the_record_of_its_birth_to_that_of_its_exit)
{
	RIG(rig, true);
	rig_follow(rig, 105, RUNNABLE);
	tell(rig, (struct report){ .origin = 100, .time = 900, .us = { 780, 20 } });
	rig_exit(rig, 930);
	assert_states(rig, [RUNNING] = 810, [RUNNABLE] = 15);
}

TEST(a_thread_that_renames_itself_into_the_selection_counts_from_then)
{
	RIG(rig, true);
	tell(rig, (struct report){ .time = 50000, .us = { 10000, 0, 40000 }, .switches = 7 });
	rig_follow(rig, 50002, UNKNOWN);
	tell(rig, (struct report){ .time = 90000, .us = { 20000, 0, 70000 }, .switches = 9 });
	rig_end(rig, 90000);
	assert_states(rig, [RUNNING] = 9998, [SLEEPING] = 30000);
	assert_int_equal(rig_sum(rig).switches, 2);
}

TEST(a_thread_selected_long_after_its_last_totals_has_only_its_present_wait)
{
	RIG(rig, true);
	rig_follow(rig, 50000, UNKNOWN);
	tell(rig, (struct report){ .time = 90000,
				   .us = { 30000, 1000, 59000 },
				   .state = RUNNABLE,
				   .blocked_state = SLEEPING,
				   .wait_start = 70000,
				   .wake = 89000 });
	rig_end(rig, 90000);
	assert_states(rig, [RUNNABLE] = 1000, [SLEEPING] = 19000, [UNKNOWN] = 20000);
	rig_assert_wait(rig, 0, SLEEPING, 70000, 89000, 90000);
}

TEST(time_that_the_kernel_did_not_count_is_unknown_and_a_gap_is_not)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	rig_gap(rig, 100, 600);
	rig_flush(rig, 700);
	tell(rig, (struct report){ .time = 1000, .us = { 900 } });
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 900, [UNKNOWN] = 100);
}

TEST(totals_that_go_backwards_do_not_wrap)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	tell(rig, (struct report){ .time = 500, .us = { 100, 400 }, .switches = 5, .waits[3] = 5 });
	tell(rig,
	     (struct report){ .time = 1000, .us = { 100, 0, 900 }, .switches = 2, .waits[3] = 2 });
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 100, [RUNNABLE] = 400, [SLEEPING] = 500);
	assert_int_equal(rig_sum(rig).switches, 5);
	assert_int_equal(rig_sum(rig).waits[3], 5);
}

TEST(a_gap_is_recorded_as_a_time_in_which_waits_may_be_missing)
{
	RIG(rig, true);
	rig_gap(rig, 100, 600);
	assert_int_equal(rig->lost_ns, 500 * FG_US);
}

TEST(the_kernels_sleep_is_uninterruptible_between_a_freeze_and_the_thaw)
{
	RIG(rig, true);
	rig_find(rig, UNKNOWN);
	tell(rig, (struct report){ .time = 200,
				   .us = { 100, 0, 100 },
				   .state = SLEEPING,
				   .wait_start = 100,
				   .wake = 200 });
	fg_sched_seen_frozen(&rig->thread, AT(300));
	tell(rig, (struct report){ .time = 400,
				   .us = { 100, 0, 300 },
				   .state = SLEEPING,
				   .wait_start = 100,
				   .wake = 400 });
	capture(rig, 100, 700, 710);
	capture(rig, 800, 900, 900);
	tell(rig, (struct report){
			  .time = 1000, .us = { 290, 10, 700 }, .wait_start = 900, .wake = 1000 });
	rig_end(rig, 1000);
	assert_states(
		rig, [RUNNING] = 290, [RUNNABLE] = 10, [SLEEPING] = 300, [UNINTERRUPTIBLE] = 400);
	assert_int_equal(rig->waits.len, 3);
	rig_assert_wait(rig, 0, SLEEPING, 100, 300, 300);
	assert_int_equal(rig_assert_wait(rig, 1, UNINTERRUPTIBLE, 300, 700, 710)->flags,
			 FG_WAIT_FROZEN);
}

RUN_TESTS(cmocka_unit_test(a_gap_is_recorded_as_a_time_in_which_waits_may_be_missing),
	  cmocka_unit_test(the_kernels_sleep_is_uninterruptible_between_a_freeze_and_the_thaw),
	  cmocka_unit_test(a_captured_wait_takes_only_the_waker_that_ended_it),
	  cmocka_unit_test(a_wait_that_is_open_at_the_end_does_not_take_an_older_waker),
	  cmocka_unit_test(time_that_no_wait_stands_for_is_a_remainder),
	  cmocka_unit_test(a_sleep_that_stands_for_other_blocked_time_leaves_no_remainder_of_it),
	  cmocka_unit_test(a_sampled_wait_from_before_the_following_is_dropped),
	  cmocka_unit_test(a_hung_thread_gets_its_stack_from_an_observation),
	  cmocka_unit_test(a_wait_captured_after_the_end_is_written_once),
	  cmocka_unit_test(a_thread_that_was_passed_over_counts_only_if_it_ends_without_a_stack),
	  cmocka_unit_test(a_wait_captured_after_the_last_totals_is_written_once),
	  cmocka_unit_test(a_life_runs_from_the_record_of_its_birth_to_that_of_its_exit),
	  cmocka_unit_test(a_thread_that_renames_itself_into_the_selection_counts_from_then),
	  cmocka_unit_test(a_thread_selected_long_after_its_last_totals_has_only_its_present_wait),
	  cmocka_unit_test(time_that_the_kernel_did_not_count_is_unknown_and_a_gap_is_not),
	  cmocka_unit_test(totals_that_go_backwards_do_not_wrap))
