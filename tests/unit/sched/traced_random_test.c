#include "truth.h"

#define SEEDS 3000

struct faults {
	unsigned missing, late; /* in percent of the events */
	bool gaps;
};

/* Steps at the same time come in this order. */
enum kind {
	GAP,
	OUT,
	WAKE,
	IN,
	FLUSH,
	RENAME,
	END
};

struct step {
	uint64_t told, time, until;
	enum kind kind;
	enum fg_state state;
};

struct play {
	struct rig *rig;
	struct truth truth;
	struct faults faults;
	uint64_t seed;
	FG_VEC(struct step) steps;
};

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left;
	const struct step *b = right;
	return a->told != b->told ? (a->told > b->told) - (a->told < b->told)
				  : (int)a->kind - (int)b->kind;
}

static void add_gap(struct play *play)
{
	uint64_t from = START + truth_below(&play->seed, play->truth.end - START + 50 * FG_MS);
	uint64_t until = from + truth_length(&play->seed, 2 * FG_SECOND);
	/* Parted from its switch-out, an early waking is one more missing waking. */
	fg_vec_each(wait, &play->truth.waits)
		if (wait->early && wait->early < until && until <= wait->start)
			until = wait->start + 1;
	uint64_t told = from - truth_below(&play->seed, 20 * FG_MS);
	fg_vec_push(&play->steps, (struct step){ told, from, until, GAP });
}

static void add_event(struct play *play, enum kind kind, uint64_t time, enum fg_state state)
{
	if (truth_chance(&play->seed, play->faults.missing))
		return;
	/* The other CPUs' rings go on through a gap. */
	fg_vec_each(gap, &play->steps)
		if (gap->kind == GAP && gap->time <= time && time < gap->until &&
		    truth_chance(&play->seed, 70))
			return;
	uint64_t told = time;
	if (truth_chance(&play->seed, play->faults.late))
		told += truth_length(&play->seed, 20 * FG_MS);
	fg_vec_push(&play->steps, (struct step){ told, time, 0, kind, state });
}

static void write_script(struct play *play)
{
	const struct truth *truth = &play->truth;
	for (uint64_t n = play->faults.gaps ? 1 + truth_below(&play->seed, 5) : 0; n; n--)
		add_gap(play);
	fg_vec_each(wait, &truth->waits) {
		if (wait->early)
			add_event(play, WAKE, wait->early, RUNNING);
		if (!truth->born || wait != truth->waits.items)
			add_event(play, OUT, wait->start, wait->state);
		if (wait->wake > wait->start)
			add_event(play, WAKE, wait->wake, RUNNING);
		add_event(play, IN, wait->end, RUNNING);
	}
	for (uint64_t time = truth->from + 1; time < truth->to;
	     time += truth_length(&play->seed, FG_SECOND)) {
		enum kind kind = truth_chance(&play->seed, 10) ? RENAME : FLUSH;
		fg_vec_push(&play->steps, (struct step){ time, time, 0, kind });
	}
	fg_vec_push(&play->steps, (struct step){ truth->end - 1, truth->end, 0, END });
	fg_vec_sort(&play->steps, compare_steps);
}

/* The look is taken in the present, which the records have not reached. */
static void observe(struct play *play, uint64_t time)
{
	struct rig *rig = play->rig;
	uint64_t from = time + truth_length(&play->seed, 100 * FG_MS);
	if (from + FG_US >= play->truth.to)
		return;
	enum fg_state state = truth_state_at(&play->truth, from);
	struct fg_observation seen = { from, from + FG_US, state == RUNNING ? RUNNABLE : state,
				       OBSERVED_STACK,
				       .cpu_ns = 1 + truth_until(&play->truth, from).ns[RUNNING] };
	if (fg_sched_wants_proof(&rig->scheduler, &rig->thread) &&
	    from > rig->thread.observed.until)
		fg_sched_look_again(&rig->scheduler, &rig->thread, &seen);
	if (fg_sched_wants_observing(&rig->scheduler, &rig->thread, time))
		rig->thread.observed = seen;
}

static void take_step(struct play *play, const struct step *step)
{
	struct fg_scheduler *scheduler = &play->rig->scheduler;
	struct fg_sched_thread *thread = &play->rig->thread;
	switch (step->kind) {
	case GAP:
		fg_sched_gap(scheduler, step->time, step->until);
		break;
	case OUT:
		fg_sched_switch_out(scheduler, thread, step->time,
				    &(struct fg_wait){ .state = step->state, .stack = STACK });
		break;
	case WAKE:
		fg_sched_wake(scheduler, thread, &(struct fg_waker){ step->time, WAKER });
		break;
	case IN:
		fg_sched_switch_in(scheduler, thread, step->time, NULL);
		break;
	case FLUSH:
		fg_sched_flush(scheduler, thread, step->time);
		observe(play, step->time);
		/* Other threads take turns on its CPU. */
		if (truth_state_at(&play->truth, step->time) != RUNNING)
			fg_sched_cpu_switched(scheduler, 0, step->time);
		break;
	case RENAME:
		fg_sched_follow(scheduler, thread, thread->task + 1, step->time, UNKNOWN, UNKNOWN);
		break;
	case END:
		scheduler->end = step->time;
		break;
	}
}

static void run_script(struct play *play)
{
	const struct truth *truth = &play->truth;
	struct rig *rig = play->rig;
	enum fg_state first = truth_state_at(truth, truth->from);
	const struct step *step = play->steps.items;
	const struct step *end = step + play->steps.len;
	for (; step < end && step->told < truth->from; step++)
		take_step(play, step);
	if (truth->born)
		fg_sched_follow(&rig->scheduler, &rig->thread, TASK, truth->from, RUNNABLE,
				UNKNOWN);
	else
		rig_find(rig, first == RUNNING ? RUNNABLE : first);
	for (; step < end && (!truth->exits || step->told <= truth->to); step++)
		take_step(play, step);
	if (truth->exits)
		fg_sched_exiting(&rig->thread, truth->to);
	fg_sched_unfollow(&rig->scheduler, &rig->thread, truth->to);
}

static void assert_waits_add_up(const struct rig *rig)
{
	uint64_t weights[FG_STATE_COUNT];
	rig_weigh(rig, weights);
	struct fg_thread_times sum = rig_sum(rig);
	for (enum fg_state state = RUNNABLE; state <= STOPPED; state++)
		assert_int_equal(weights[state], sum.ns[state]);
	uint64_t at = 0;
	fg_vec_each(wait, &rig->waits) {
		assert_false(wait->flags & FG_WAIT_REMAINDER);
		assert_true(wait->start >= at);
		at = wait->end;
	}
}

/* Returns the share of all the time that was unknown, in percent. */
static uint64_t play_all(struct faults faults,
			 void (*check)(const struct truth *truth, const struct rig *rig))
{
	uint64_t unknown = 0;
	uint64_t life = 0;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		RIG(rig, false);
		struct play play = { rig, .faults = faults, .seed = seed };
		truth_init(&play.truth, &play.seed);
		write_script(&play);
		run_script(&play);
		rig_assert_life(rig, play.truth.from, play.truth.to);
		assert_waits_add_up(rig);
		if (check)
			check(&play.truth, rig);
		unknown += rig_sum(rig).ns[UNKNOWN];
		life += play.truth.to - play.truth.from;
		truth_deinit(&play.truth);
		fg_vec_deinit(&play.steps);
	}
	return fg_scale(100, unknown, life);
}

TEST(without_loss_every_state_equals_the_truth)
{
	play_all((struct faults){ 0 }, truth_assert_equalled);
}

TEST(with_declared_gaps_no_known_state_exceeds_the_truth)
{
	assert_in_range(play_all((struct faults){ .gaps = true }, truth_assert_not_exceeded), 1,
			50);
}

TEST(with_missing_events_the_states_sum_to_the_life)
{
	play_all((struct faults){ .missing = 15 }, NULL);
}

TEST(with_late_events_the_states_sum_to_the_life)
{
	play_all((struct faults){ .late = 30 }, NULL);
}

TEST(with_every_fault_at_once_the_states_sum_to_the_life)
{
	play_all((struct faults){ .missing = 15, .late = 30, .gaps = true }, NULL);
}

RUN_TESTS(cmocka_unit_test(without_loss_every_state_equals_the_truth),
	  cmocka_unit_test(with_declared_gaps_no_known_state_exceeds_the_truth),
	  cmocka_unit_test(with_missing_events_the_states_sum_to_the_life),
	  cmocka_unit_test(with_late_events_the_states_sum_to_the_life),
	  cmocka_unit_test(with_every_fault_at_once_the_states_sum_to_the_life))
