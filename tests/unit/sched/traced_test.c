#include "rig.h"

TEST(a_sleep_is_split_at_its_waking_and_keeps_a_waker_that_is_not_followed)
{
	RIG(rig, false);
	rig_follow(rig, 10, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_wake(rig, 400, WAKER);
	rig_in(rig, 450);
	rig_exit(rig, 1000);
	assert_states(rig, [RUNNING] = 640, [RUNNABLE] = 50, [SLEEPING] = 300);
	assert_int_equal(rig->waits.len, 1);
	const struct fg_wait *wait = rig_assert_wait(rig, 0, SLEEPING, 100, 400, 450);
	assert_int_equal(wait->waker, WAKER);
	assert_int_equal(wait->waker_stack, WAKER_STACK);
	assert_int_equal(wait->stack, STACK);
	assert_int_equal(wait->flags, 0);
}

TEST(a_sleep_from_before_the_window_counts_from_its_start)
{
	RIG(rig, false);
	rig_find(rig, SLEEPING);
	rig_out(rig, -500, SLEEPING);
	rig_wake(rig, 300, WAKER);
	rig_in(rig, 320);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 680, [RUNNABLE] = 20, [SLEEPING] = 300);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 0, 300, 320)->flags, FG_WAIT_OPEN_START);
}

TEST(a_sleep_that_ends_after_the_window_is_cut_and_has_no_waker)
{
	RIG(rig, false);
	rig_find(rig, RUNNABLE);
	rig_out(rig, 600, UNINTERRUPTIBLE);
	rig->scheduler.end = AT(1000);
	rig_wake(rig, 1100, 0);
	rig_in(rig, 1200);
	rig_out(rig, 1300, SLEEPING);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 600, [UNINTERRUPTIBLE] = 400);
	assert_int_equal(rig->waits.len, 1);
	const struct fg_wait *wait = rig_assert_wait(rig, 0, UNINTERRUPTIBLE, 600, 1000, 1000);
	assert_int_equal(wait->flags, FG_WAIT_OPEN_END);
	assert_int_equal(wait->waker_stack, 0);
	assert_int_equal(rig_sum(rig).switches, 1);
}

TEST(a_hung_thread_has_one_wait_over_the_whole_window)
{
	RIG(rig, false);
	rig_find(rig, SLEEPING);
	assert_true(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(0)));
	rig_observe(rig, 50, SLEEPING);
	assert_false(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(0)));
	for (int64_t us = 100; us < 1000; us += 100)
		rig_flush(rig, us);

	/* A recording that is cut here has only this record to show it by. */
	assert_int_equal(rig->times.len, 1);
	const struct fg_thread_times *times = &rig->times.items[0];
	assert_true(times->open);
	assert_int_equal(times->state, SLEEPING);
	assert_int_equal(times->since, START);
	assert_int_equal(times->stack, OBSERVED_STACK);
	assert_int_equal(times->futex, FUTEX);

	rig_end(rig, 1000);
	assert_states(rig, [SLEEPING] = 1000);
	const struct fg_wait *wait = rig_assert_wait(rig, 0, SLEEPING, 0, 1000, 1000);
	assert_int_equal(wait->flags, FG_WAIT_OPEN_START | FG_WAIT_OPEN_END);
	assert_int_equal(wait->stack, OBSERVED_STACK);
	assert_int_equal(wait->futex, FUTEX);
}

TEST(a_stack_from_a_shrunken_copy_gives_way_to_a_whole_one_and_to_no_other)
{
	for (int whole = 0; whole < 2; whole++) {
		RIG(rig, false);
		rig_follow(rig, 0, RUNNING);
		rig_out(rig, 100, SLEEPING);
		assert_false(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(200)));
		fg_sched_stack_fell_short(&rig->thread);
		assert_true(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(200)));
		rig_observe(rig, 300, SLEEPING);
		rig->thread.observed.whole = whole;
		assert_false(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(400)));
		rig_wake(rig, 500, WAKER);
		rig_in(rig, 510);
		assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 500, 510)->stack,
				 whole ? OBSERVED_STACK : STACK);
		rig_out(rig, 600, SLEEPING);
		assert_false(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(700)));
	}
}

TEST(a_hung_thread_without_a_stack_is_not_written_at_every_flush)
{
	RIG(rig, false);
	rig_find(rig, STOPPED);
	rig_observe(rig, 50, STOPPED);
	rig->thread.observed.stack = 0;
	for (int64_t us = 100; us < 1000; us += 100)
		rig_flush(rig, us);
	assert_int_equal(rig->times.len, 1);
	assert_int_equal(rig->times.items[0].stack, NO_STACK);
}

TEST(an_observation_of_a_later_wait_is_not_used_for_an_earlier_one)
{
	RIG(rig, false);
	rig_find(rig, SLEEPING);
	rig_observe(rig, 500, UNINTERRUPTIBLE);
	rig_flush(rig, 100);
	rig_wake(rig, 200, WAKER);
	rig_in(rig, 210);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 0, 200, 210)->stack, NO_STACK);
}

TEST(a_thread_seen_as_r_was_runnable_if_its_cpu_switched_without_it)
{
	for (uint32_t cpu = 0; cpu < 2; cpu++) {
		RIG(rig, false);
		rig_find(rig, RUNNABLE);
		rig_observe(rig, 50, RUNNABLE);
		rig_flush(rig, 200);
		fg_sched_cpu_switched(&rig->scheduler, cpu, AT(300));
		rig_flush(rig, 500);
		rig_end(rig, 1000);
		bool its_cpu = cpu == rig->thread.observed.cpu;
		assert_states(rig, [UNKNOWN] = its_cpu ? 0 : 1000, [RUNNABLE] = its_cpu ? 1000 : 0);
	}
}

static void look_again(struct rig *rig, struct fg_sched_thread *thread, int64_t us, uint64_t cpu_ns)
{
	assert_true(fg_sched_wants_proof(&rig->scheduler, thread));
	fg_sched_look_again(
		&rig->scheduler, thread,
		&(struct fg_observation){ AT(us), AT(us + 1), RUNNABLE, .cpu_ns = cpu_ns });
}

TEST(on_a_cpu_that_never_switches_only_cpu_time_shows_who_runs)
{
	static const struct {
		int64_t us;
		uint64_t cpu_ns;
		enum fg_state state;
	} looks[] = { { 5000, 8, RUNNING }, { 900000, 7, UNKNOWN }, { 1200000, 7, RUNNABLE } };
	fg_array_each(look, looks) {
		RIG(rig, false);
		rig_find(rig, RUNNABLE);
		rig_observe(rig, 50, RUNNABLE);
		rig->thread.observed.cpu_ns = 7;
		look_again(rig, &rig->thread, look->us, look->cpu_ns);
		rig_flush(rig, 1500000);
		rig_end(rig, 2000000);
		assert_int_equal(rig_sum(rig).ns[look->state], 2 * FG_SECOND);
	}
}

TEST(a_thread_is_runnable_while_another_is_shown_to_have_its_cpu)
{
	RIG(rig, false);
	rig_find(rig, RUNNABLE);
	rig_observe(rig, 50, RUNNABLE);
	struct fg_sched_thread runner = rig->thread;
	runner.observed.cpu_ns = 7;
	look_again(rig, &runner, 800, 8);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNABLE] = 1000);
}

TEST(a_sleep_is_uninterruptible_from_when_it_is_seen_frozen)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	fg_sched_seen_frozen(&rig->thread, AT(300));
	rig_flush(rig, 400);
	assert_int_equal(fg_vec_last(&rig->times)->state, UNINTERRUPTIBLE);
	fg_sched_seen_frozen(&rig->thread, AT(500));
	rig_wake(rig, 700, WAKER);
	rig_in(rig, 710);
	rig_out(rig, 900, SLEEPING);
	rig_end(rig, 1000);
	assert_states(
		rig, [RUNNING] = 290, [RUNNABLE] = 10, [SLEEPING] = 300, [UNINTERRUPTIBLE] = 400);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 300, 300)->waker, 0);
	assert_int_equal(rig_assert_wait(rig, 1, UNINTERRUPTIBLE, 300, 700, 710)->flags,
			 FG_WAIT_FROZEN);
	assert_int_equal(rig_assert_wait(rig, 2, SLEEPING, 900, 1000, 1000)->flags,
			 FG_WAIT_OPEN_END);
}

TEST(a_switch_after_a_gap_does_not_show_what_came_before_it)
{
	RIG(rig, false);
	rig_find(rig, RUNNABLE);
	rig_observe(rig, 50, RUNNABLE);
	rig_gap(rig, 200, 300);
	fg_sched_cpu_switched(&rig->scheduler, rig->thread.observed.cpu, AT(400));
	rig_end(rig, 1000);
	assert_states(rig, [UNKNOWN] = 1000);
}

TEST(a_thread_whose_state_alone_was_seen_is_still_to_be_observed)
{
	RIG(rig, false);
	rig_find(rig, SLEEPING);
	rig->thread.observed =
		(struct fg_observation){ AT(50), AT(51), SLEEPING, .state_only = true };
	rig_flush(rig, 100);
	assert_true(fg_sched_wants_observing(&rig->scheduler, &rig->thread, AT(100)));
	rig_observe(rig, 500, SLEEPING);
	rig_end(rig, 1000);
	assert_states(rig, [SLEEPING] = 1000);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 0, 1000, 1000)->stack, OBSERVED_STACK);
}

TEST(a_thread_seen_as_r_that_then_arrives_was_runnable)
{
	RIG(rig, false);
	rig_find(rig, RUNNABLE);
	rig_observe(rig, 50, RUNNABLE);
	rig_in(rig, 200);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 800, [RUNNABLE] = 200);
	assert_int_equal(rig->scheduler.anomalies, 0);
}

TEST(a_long_still_stretch_is_a_record_of_its_own)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 50, SLEEPING);
	for (int64_t us = 100; us <= 800; us += 100)
		rig_flush(rig, us);
	rig_wake(rig, 850, WAKER);
	assert_int_equal(rig->times.len, 2);
	assert_int_equal(rig->times.items[1].from, AT(100));
	assert_int_equal(rig->times.items[1].ns[SLEEPING], 700 * FG_US);
}

TEST(a_wait_belongs_to_the_cpu_that_it_left_and_is_context_outside_the_chosen_ones)
{
	RIG(rig, false);
	uint32_t chosen = 1;
	rig->scheduler.cpus = &(struct fg_ids){ &chosen, 1 };
	rig_follow(rig, 10, RUNNING);
	for (uint32_t cpu = 0; cpu < 2; cpu++) {
		fg_sched_switch_out(&rig->scheduler, &rig->thread, AT(100 + 400 * cpu),
				    &(struct fg_wait){ .cpu = cpu, .state = SLEEPING });
		rig_in(rig, 300 + 400 * cpu);
	}
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 590, [SLEEPING] = 400);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 300, 300)->flags, FG_WAIT_CONTEXT);
	assert_int_equal(rig_assert_wait(rig, 1, SLEEPING, 500, 700, 700)->flags, 0);
	assert_int_equal(rig->waits.items[1].cpu, 1);
}

TEST(a_waking_before_the_switch_out_keeps_its_waker_over_a_flush)
{
	RIG(rig, false);
	rig_find(rig, RUNNABLE);
	rig_wake(rig, 98, WAKER);
	rig_out(rig, 100, SLEEPING);
	rig_flush(rig, 150);
	rig_in(rig, 200);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 900, [RUNNABLE] = 100);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 100, 200)->waker, WAKER);
	assert_int_equal(rig->scheduler.anomalies, 0);
}

TEST(a_later_waking_replaces_an_early_one)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_wake(rig, 98, OTHER_WAKER);
	rig_out(rig, 100, SLEEPING);
	rig_wake(rig, 700, WAKER);
	rig_in(rig, 710);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 700, 710)->waker, WAKER);
}

TEST(a_stale_early_waking_does_not_turn_a_sleep_into_runnable_time)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_wake(rig, 100, WAKER);
	rig_out(rig, 601, SLEEPING);
	rig_in(rig, 900);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 601, 900, 900)->waker, 0);

	rig_wake(rig, 998, WAKER);
	rig_out(rig, 1000, SLEEPING);
	rig_in(rig, 301000);
	assert_int_equal(rig_assert_wait(rig, 1, SLEEPING, 1000, 301000, 301000)->waker, 0);
}

TEST(an_interrupt_is_the_waker_and_no_task_is)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, UNINTERRUPTIBLE);
	rig_wake(rig, 300, 0);
	rig_in(rig, 310);
	const struct fg_wait *wait = rig_assert_wait(rig, 0, UNINTERRUPTIBLE, 100, 300, 310);
	assert_int_equal(wait->flags, FG_WAIT_INTERRUPT);
	assert_int_equal(wait->waker, 0);
	assert_int_equal(wait->waker_stack, WAKER_STACK);
}

static void find_one_preemptor(struct fg_preemptor_finder *finder __attribute__((unused)),
			       struct fg_wait *wait)
{
	wait->preemptors[wait->preemptor_count++] =
		(struct fg_preemptor){ WAKER, wait->end - wait->wake };
}

TEST(a_preemption_has_no_waker_and_its_preemptors_are_cut_with_it)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 900, RUNNABLE);
	rig_wake(rig, 950, OTHER_WAKER);
	rig->scheduler.end = AT(1000);
	fg_sched_switch_in(&rig->scheduler, &rig->thread, AT(1300),
			   &(struct fg_preemptor_finder){ find_one_preemptor });
	const struct fg_wait *wait = rig_assert_wait(rig, 0, RUNNABLE, 900, 900, 1000);
	assert_int_equal(wait->waker, 0);
	assert_int_equal(wait->preemptor_count, 1);
	assert_int_equal(wait->preemptors[0].ns, 100 * FG_US);
}

TEST(a_new_thread_with_a_dead_threads_id_inherits_nothing)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_exit(rig, 200);
	struct fg_sched_thread heir = { 0 };
	fg_sched_follow(&rig->scheduler, &heir, RENAMED, AT(500), RUNNABLE, UNKNOWN);
	rig_in(rig, 520);
	fg_sched_switch_in(&rig->scheduler, &heir, AT(520), NULL);
	fg_sched_unfollow(&rig->scheduler, &heir, AT(600));
	assert_int_equal(rig->waits.len, 2);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 200, 200)->task, TASK);
	assert_int_equal(rig_assert_wait(rig, 1, RUNNABLE, 500, 500, 520)->task, RENAMED);
	assert_int_equal(rig->times.len, 2);
	assert_int_equal(rig->times.items[0].to, AT(200));
	assert_int_equal(rig->times.items[1].from, AT(500));
	assert_int_equal(rig->times.items[1].ns[RUNNING], 80 * FG_US);
}

TEST(time_goes_to_a_new_name_from_the_moment_of_the_renaming)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	fg_sched_follow(&rig->scheduler, &rig->thread, RENAMED, AT(300), UNKNOWN, UNKNOWN);
	rig_out(rig, 400, SLEEPING);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 400, [SLEEPING] = 600);
	assert_int_equal(rig->times.len, 2);
	assert_int_equal(rig->times.items[0].task, TASK);
	assert_int_equal(rig->times.items[0].to, AT(300));
	assert_int_equal(rig->times.items[1].task, RENAMED);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 400, 1000, 1000)->task, RENAMED);
}

TEST(an_idle_kernel_thread_is_left_out_even_after_a_gap)
{
	RIG(rig, false);
	rig->thread.quiet = true;
	rig_find(rig, SLEEPING);
	rig_observe(rig, 50, SLEEPING);
	rig_flush(rig, 500);
	rig_gap(rig, 600, 700);
	rig_end(rig, 1000);
	assert_int_equal(rig->times.len + rig->waits.len, 0);
}

TEST(a_kernel_thread_that_runs_has_its_whole_life_but_no_weight_for_its_sleep)
{
	RIG(rig, false);
	rig->thread.quiet = true;
	rig_find(rig, SLEEPING);
	rig_observe(rig, 50, SLEEPING);
	rig_flush(rig, 200);
	rig_flush(rig, 400);
	rig_wake(rig, 500, WAKER);
	rig_in(rig, 510);
	rig_out(rig, 600, SLEEPING);
	rig_flush(rig, 800);
	rig_end(rig, 1000);
	assert_states(rig, [RUNNING] = 90, [RUNNABLE] = 10, [SLEEPING] = 900);
	assert_false(rig->times.items[0].open);
	assert_int_equal(rig->waits.len, 1);
	assert_int_equal(rig->waits.items[0].blocked_weight, 0);
	assert_int_equal(rig->waits.items[0].runnable_weight, 10 * FG_US);
}

TEST(a_context_thread_has_marked_waits_and_no_times)
{
	RIG(rig, false);
	rig->thread.hops = 1;
	rig_follow(rig, 10, RUNNING);
	rig_out(rig, 100, SLEEPING);
	rig_flush(rig, 200);
	rig_in(rig, 300);
	rig_end(rig, 1000);
	assert_int_equal(rig->times.len, 0);
	assert_int_equal(rig->waits.len, 1);
	assert_int_equal(rig_assert_wait(rig, 0, SLEEPING, 100, 300, 300)->flags, FG_WAIT_CONTEXT);
}

TEST(the_histogram_counts_the_waits_that_ended_in_the_window)
{
	RIG(rig, false);
	rig_follow(rig, 0, RUNNING);
	for (int64_t us = 100; us <= 300; us += 100) {
		rig_out(rig, us, SLEEPING);
		rig_in(rig, us + 10);
	}
	rig_out(rig, 400, RUNNABLE);
	rig_in(rig, 700);
	rig_out(rig, 800, SLEEPING);
	rig->scheduler.end = AT(1000);
	rig_in(rig, 1100);
	rig_end(rig, 1000);
	uint32_t wanted[FG_WAIT_BUCKETS] = { 0 };
	wanted[fg_wait_bucket(10 * FG_US)] = 3;
	wanted[fg_wait_bucket(300 * FG_US)] = 1;
	struct fg_thread_times sum = rig_sum(rig);
	assert_memory_equal(sum.waits, wanted, sizeof(wanted));
	assert_int_equal(sum.switches, 5);
}

RUN_TESTS(
	cmocka_unit_test(a_sleep_is_split_at_its_waking_and_keeps_a_waker_that_is_not_followed),
	cmocka_unit_test(a_sleep_from_before_the_window_counts_from_its_start),
	cmocka_unit_test(a_sleep_that_ends_after_the_window_is_cut_and_has_no_waker),
	cmocka_unit_test(a_hung_thread_has_one_wait_over_the_whole_window),
	cmocka_unit_test(a_stack_from_a_shrunken_copy_gives_way_to_a_whole_one_and_to_no_other),
	cmocka_unit_test(a_hung_thread_without_a_stack_is_not_written_at_every_flush),
	cmocka_unit_test(an_observation_of_a_later_wait_is_not_used_for_an_earlier_one),
	cmocka_unit_test(a_thread_seen_as_r_was_runnable_if_its_cpu_switched_without_it),
	cmocka_unit_test(on_a_cpu_that_never_switches_only_cpu_time_shows_who_runs),
	cmocka_unit_test(a_thread_is_runnable_while_another_is_shown_to_have_its_cpu),
	cmocka_unit_test(a_sleep_is_uninterruptible_from_when_it_is_seen_frozen),
	cmocka_unit_test(a_switch_after_a_gap_does_not_show_what_came_before_it),
	cmocka_unit_test(a_thread_whose_state_alone_was_seen_is_still_to_be_observed),
	cmocka_unit_test(a_thread_seen_as_r_that_then_arrives_was_runnable),
	cmocka_unit_test(a_long_still_stretch_is_a_record_of_its_own),
	cmocka_unit_test(
		a_wait_belongs_to_the_cpu_that_it_left_and_is_context_outside_the_chosen_ones),
	cmocka_unit_test(a_waking_before_the_switch_out_keeps_its_waker_over_a_flush),
	cmocka_unit_test(a_later_waking_replaces_an_early_one),
	cmocka_unit_test(a_stale_early_waking_does_not_turn_a_sleep_into_runnable_time),
	cmocka_unit_test(an_interrupt_is_the_waker_and_no_task_is),
	cmocka_unit_test(a_preemption_has_no_waker_and_its_preemptors_are_cut_with_it),
	cmocka_unit_test(a_new_thread_with_a_dead_threads_id_inherits_nothing),
	cmocka_unit_test(time_goes_to_a_new_name_from_the_moment_of_the_renaming),
	cmocka_unit_test(an_idle_kernel_thread_is_left_out_even_after_a_gap),
	cmocka_unit_test(a_kernel_thread_that_runs_has_its_whole_life_but_no_weight_for_its_sleep),
	cmocka_unit_test(a_context_thread_has_marked_waits_and_no_times),
	cmocka_unit_test(the_histogram_counts_the_waits_that_ended_in_the_window))
