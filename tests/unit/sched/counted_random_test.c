#include "truth.h"
#include <string.h>

#define SEEDS 3000

struct play {
	struct rig *rig;
	struct truth truth;
	uint64_t seed;
	uint64_t quantum;	/* shorter parts of waits are sampled */
	unsigned missing, late; /* in percent of the messages */
	uint64_t blocked_credit, runnable_credit;
	size_t resumed; /* how many of the waits have ended */
};

static uint64_t weigh(const struct play *play, uint64_t *credit, uint64_t length, bool exact)
{
	if (exact || length >= play->quantum)
		return length;
	uint64_t sum = *credit + length;
	*credit = sum < play->quantum ? sum : 0;
	return sum - *credit;
}

static void capture(struct play *play, const struct true_wait *real)
{
	struct fg_wait wait = { fg_max(real->start, START), fg_max(real->wake, START), real->end,
				.stack = STACK, .state = real->state };
	bool last = real->end > play->truth.end;
	wait.blocked_weight = weigh(play, &play->blocked_credit, wait.wake - wait.start, last);
	wait.runnable_weight = weigh(play, &play->runnable_credit, wait.end - wait.wake,
				     last || wait.blocked_weight);
	if ((wait.blocked_weight || wait.runnable_weight) &&
	    !truth_chance(&play->seed, play->missing))
		fg_sched_captured(&play->rig->scheduler, &play->rig->thread, &wait);
}

static void capture_until(struct play *play, uint64_t time)
{
	for (; play->resumed < play->truth.waits.len; play->resumed++) {
		const struct true_wait *wait = &play->truth.waits.items[play->resumed];
		if (wait->end > time)
			break;
		if (wait->end > START)
			capture(play, wait);
	}
}

static void send_totals(struct play *play, uint64_t time)
{
	if (truth_chance(&play->seed, play->missing))
		return;
	const struct truth *truth = &play->truth;
	struct fg_thread_times times = truth_until(truth, time);
	const struct true_wait *wait = truth_wait_at(truth, time);
	struct fg_totals totals = {
		.origin = truth->from,
		.time = time,
		.switches = times.switches,
		.waits = times.waits,
		.state = truth_state_at(truth, time),
		.blocked_state = wait ? wait->state : RUNNING,
		.wait_start = wait ? fg_max(wait->start, START) : time,
		.wake = wait ? fg_min(fg_max(wait->wake, START), time) : time,
	};
	memcpy(totals.ns, times.ns, sizeof(totals.ns));
	fg_sched_totals(&play->rig->scheduler, &play->rig->thread, &totals);
}

static void run(struct play *play)
{
	const struct truth *truth = &play->truth;
	struct fg_scheduler *scheduler = &play->rig->scheduler;
	struct fg_sched_thread *thread = &play->rig->thread;
	fg_sched_follow(scheduler, thread, TASK, truth->from, UNKNOWN, UNKNOWN);
	uint64_t time = truth->from;
	while ((time += truth_length(&play->seed, FG_SECOND)) < truth->to) {
		capture_until(play, time);
		uint64_t lag = truth_chance(&play->seed, play->late)
				       ? truth_length(&play->seed, 100 * FG_MS)
				       : 0;
		send_totals(play, fg_max(time - lag, truth->from));
		if (play->missing && truth_chance(&play->seed, 10))
			fg_sched_gap(scheduler, time - FG_MS, time);
		uint32_t task = thread->task + truth_chance(&play->seed, 10);
		fg_sched_follow(scheduler, thread, task, time, UNKNOWN, UNKNOWN);
		fg_sched_flush(scheduler, thread, time);
	}
	if (!truth->exits)
		scheduler->end = truth->end;
	capture_until(play, truth_chance(&play->seed, 50) ? truth->to : UINT64_MAX);
	send_totals(play, truth->to);
	fg_sched_unfollow(scheduler, thread, truth->to);
}

static void play_all(struct play settings,
		     void (*check)(const struct truth *truth, const struct rig *rig))
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		RIG(rig, true);
		struct play play = settings;
		play.rig = rig;
		play.seed = seed;
		truth_init(&play.truth, &play.seed);
		run(&play);
		rig_assert_life(rig, play.truth.from, play.truth.to);
		check(&play.truth, rig);
		truth_deinit(&play.truth);
	}
}

static void check_exact(const struct truth *truth, const struct rig *rig)
{
	truth_assert_equalled(truth, rig);
	uint64_t weights[FG_STATE_COUNT];
	rig_weigh(rig, weights);
	for (enum fg_state state = RUNNABLE; state <= STOPPED; state++)
		assert_int_equal(weights[state], rig_sum(rig).ns[state]);
	fg_vec_each(wait, &rig->waits)
		assert_false(wait->flags & (FG_WAIT_REMAINDER | FG_WAIT_SAMPLED));
}

static uint64_t blocked(const uint64_t ns[FG_STATE_COUNT])
{
	return ns[SLEEPING] + ns[UNINTERRUPTIBLE] + ns[STOPPED];
}

static void check_sampled(const struct truth *truth, const struct rig *rig)
{
	truth_assert_equalled(truth, rig);
	uint64_t weights[FG_STATE_COUNT];
	rig_weigh(rig, weights);
	struct fg_thread_times sum = rig_sum(rig);
	assert_int_equal(weights[RUNNABLE], sum.ns[RUNNABLE]);
	assert_int_equal(blocked(weights), blocked(sum.ns));
}

static void check_lossy(const struct truth *truth, const struct rig *rig)
{
	struct fg_thread_times wanted = truth_until(truth, truth->to);
	struct fg_thread_times sum = rig_sum(rig);
	uint64_t weights[FG_STATE_COUNT];
	rig_weigh(rig, weights);
	assert_in_range(weights[RUNNABLE], sum.ns[RUNNABLE], wanted.ns[RUNNABLE]);
	assert_in_range(blocked(weights), blocked(sum.ns), blocked(wanted.ns));
	for (enum fg_state state = RUNNABLE; state <= STOPPED; state++)
		assert_in_range(sum.ns[state], 0, wanted.ns[state]);
	/* Totals from the last 10 ms before an exit are taken for those that the thread sent. */
	assert_in_range(sum.ns[RUNNING], 0, wanted.ns[RUNNING] + (truth->exits ? 10 * FG_MS : 0));
}

TEST(with_every_wait_captured_states_and_weights_equal_the_truth)
{
	play_all((struct play){ .quantum = 1 }, check_exact);
}

TEST(sampled_waits_and_their_remainder_add_up_to_the_states)
{
	play_all((struct play){ .quantum = 5 * FG_MS }, check_sampled);
}

TEST(totals_that_lag_behind_the_waits_change_nothing)
{
	play_all((struct play){ .quantum = 5 * FG_MS, .late = 50 }, check_sampled);
}

TEST(with_lost_messages_neither_states_nor_weights_exceed_the_truth)
{
	play_all((struct play){ .quantum = 5 * FG_MS, .missing = 30, .late = 30 }, check_lossy);
}

RUN_TESTS(cmocka_unit_test(with_every_wait_captured_states_and_weights_equal_the_truth),
	  cmocka_unit_test(sampled_waits_and_their_remainder_add_up_to_the_states),
	  cmocka_unit_test(totals_that_lag_behind_the_waits_change_nothing),
	  cmocka_unit_test(with_lost_messages_neither_states_nor_weights_exceed_the_truth))
