#include "rig.h"

TEST(a_switch_in_stamped_before_its_switch_out_is_an_anomaly)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 500, SLEEPING);
	rig_in(rig, 490);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 1000);
	assert_int_equal(rig->waits.len, 0);
	assert_int_equal(rig->scheduler.anomalies, 1);
}

TEST(a_missing_waking_loses_the_split_but_not_the_length)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_in(rig, 400);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 700, [SLEEPING] = 300);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 400, 400)->waker, 0);
}

TEST(a_missing_switch_in_makes_the_time_since_the_waking_unknown)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_wake(rig, 300, WAKER);
	rig_out(rig, 600, SLEEPING);
	rig_in(rig, 900);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 200, [SLEEPING] = 500, [UNKNOWN] = 300);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 300, 300)->waker, WAKER);
	assert_int_equal(rig_assert_wait(rig, 1, SLEEPING, 600, 900, 900)->waker, 0);
	assert_int_equal(rig->scheduler.anomalies, 1);
}

TEST(a_missing_switch_out_makes_the_time_since_the_switch_in_unknown)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNABLE);
	rig_in(rig, 100);
	rig_in(rig, 700);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 300, [RUNNABLE] = 100, [UNKNOWN] = 600);
	assert_int_equal(rig->scheduler.anomalies, 1);
}

TEST(a_switch_out_without_a_state_is_unknown_until_the_waking)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, UNKNOWN);
	rig_wake(rig, 400, WAKER);
	rig_in(rig, 450);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 650, [RUNNABLE] = 50, [UNKNOWN] = 300);
	rig_assert_wait(rig, 0, UNKNOWN, 100, 400, 450);
}

TEST(a_late_waking_for_the_last_sleep_does_not_end_this_one)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_in(rig, 200);
	rig_out(rig, 210, SLEEPING);
	rig_wake(rig, 195, OTHER_WAKER);
	rig_wake(rig, 800, WAKER);
	rig_in(rig, 810);
	assert_int_equal(rig_assert_wait(rig, 1, SLEEPING, 210, 800, 810)->waker, WAKER);
}

TEST(a_thread_of_which_nothing_is_seen_is_unknown)
{
	RIG(rig, false);
	rig_find(rig, SLEEPING);
	rig_flush(rig, 500);
	rig_end(rig, 1000);
	assert_states(rig, [UNKNOWN] = 1000);
	assert_int_equal(rig->waits.len, 0);
}

TEST(a_gap_is_unknown_whatever_events_come_from_it)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_gap(rig, 300, 600);
	rig_in(rig, 400);
	rig_out(rig, 700, RUNNABLE);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 200, [RUNNABLE] = 300, [SLEEPING] = 200, [UNKNOWN] = 300);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 300, 300)->flags, FG_WAIT_OPEN_END);
}

TEST(the_state_before_a_gap_is_not_assumed_after_it)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_gap(rig, 300, 600);
	rig_wake(rig, 800, WAKER);
	rig_in(rig, 850);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 250, [RUNNABLE] = 50, [SLEEPING] = 200, [UNKNOWN] = 500);
	assert_int_equal(rig_assert_wait(rig, 1, UNKNOWN, 600, 800, 850)->waker, WAKER);
}

TEST(a_hung_thread_is_observed_again_after_a_gap)
{
	RIG(rig, false);
	rig_find(rig, SLEEPING);
	rig_observe(rig, 50, SLEEPING);
	rig_flush(rig, 100);
	rig_gap(rig, 300, 400);
	assert_false(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(350)));
	assert_true(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(500)));
	rig_observe(rig, 600, SLEEPING);
	assert_false(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(500)));
	rig_end(rig, 1000);
	assert_states(rig, [SLEEPING] = 900, [UNKNOWN] = 100);
	assert_int_equal(rig_assert_wait(rig, 1, SLEEPING, 400, 1000, 1000)->stack, OBSERVED_STACK);
}

TEST(a_thread_born_and_dead_inside_a_gap_has_just_its_life_as_unknown)
{
	RIG(rig, false);
	rig_gap(rig, 100, 900);
	rig_follow(rig, 200, RUNNABLE);
	rig_flush(rig, 300);
	rig_exit(rig, 500);
	assert_states(rig, [UNKNOWN] = 300);
}

TEST(gaps_may_be_told_ahead_and_in_any_order)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_gap(rig, 500, 600);
	rig_gap(rig, 200, 550);
	rig_out(rig, 100, RUNNABLE);
	rig_out(rig, 700, STOPPED);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 200, [RUNNABLE] = 100, [STOPPED] = 300, [UNKNOWN] = 400);
}

TEST(a_gap_told_after_a_flush_withdraws_the_open_state)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_flush(rig, 500);
	rig_gap(rig, 300, 400);
	rig_flush(rig, 1000);
	assert_int_equal(fg_vec_last(&rig->times)->state, UNKNOWN);
}

TEST(a_thread_that_is_followed_again_does_not_overlap_itself)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_flush(rig, 500);
	rig_exit(rig, 490);
	rig_follow(rig, 495, RUNNING);
	rig_end(rig, 1000);
	assert_int_equal(rig_sum(rig).ns[RUNNING], 1000 * FG_US);
}

RUN_TESTS(cmocka_unit_test(a_switch_in_stamped_before_its_switch_out_is_an_anomaly),
	  cmocka_unit_test(a_missing_waking_loses_the_split_but_not_the_length),
	  cmocka_unit_test(a_missing_switch_in_makes_the_time_since_the_waking_unknown),
	  cmocka_unit_test(a_missing_switch_out_makes_the_time_since_the_switch_in_unknown),
	  cmocka_unit_test(a_switch_out_without_a_state_is_unknown_until_the_waking),
	  cmocka_unit_test(a_late_waking_for_the_last_sleep_does_not_end_this_one),
	  cmocka_unit_test(a_thread_of_which_nothing_is_seen_is_unknown),
	  cmocka_unit_test(a_gap_is_unknown_whatever_events_come_from_it),
	  cmocka_unit_test(the_state_before_a_gap_is_not_assumed_after_it),
	  cmocka_unit_test(a_hung_thread_is_observed_again_after_a_gap),
	  cmocka_unit_test(a_thread_born_and_dead_inside_a_gap_has_just_its_life_as_unknown),
	  cmocka_unit_test(gaps_may_be_told_ahead_and_in_any_order),
	  cmocka_unit_test(a_gap_told_after_a_flush_withdraws_the_open_state),
	  cmocka_unit_test(a_thread_that_is_followed_again_does_not_overlap_itself))
