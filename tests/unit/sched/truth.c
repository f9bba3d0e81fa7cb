#include "truth.h"

uint64_t truth_below(uint64_t *seed, uint64_t limit)
{
	return unit_random(seed) % limit;
}

bool truth_chance(uint64_t *seed, unsigned percent)
{
	return truth_below(seed, 100) < percent;
}

uint64_t truth_length(uint64_t *seed, uint64_t most)
{
	uint64_t limit = most >> truth_below(seed, 14);
	return FG_US + truth_below(seed, limit + 1);
}

static struct true_wait make_wait(uint64_t *seed, uint64_t ran_from, uint64_t start, bool preempted)
{
	struct true_wait wait = { start, start, .state = RUNNABLE };
	if (!preempted) {
		wait.state = SLEEPING + (unsigned)truth_below(seed, 3);
		if (start > ran_from && truth_chance(seed, 20))
			wait.early = start - 1 -
				     truth_below(seed, fg_min(start - ran_from - 1, 400 * FG_US));
		if (!wait.early || truth_chance(seed, 50))
			wait.wake += truth_length(seed, 2 * FG_SECOND);
	}
	wait.end = wait.wake + truth_length(seed, 50 * FG_MS);
	return wait;
}

void truth_init(struct truth *truth, uint64_t *seed)
{
	*truth = (struct truth){ .from = START };
	truth->end = START + FG_SECOND + truth_below(seed, 4 * FG_SECOND);
	truth->to = truth->end;
	truth->born = truth_chance(seed, 30);
	uint64_t time = START - FG_SECOND;
	if (truth->born) {
		truth->from += 1 + truth_below(seed, FG_SECOND / 2);
		fg_vec_push(&truth->waits, make_wait(seed, truth->from, truth->from, true));
		time = fg_vec_last(&truth->waits)->end;
	}
	bool mortal = truth_chance(seed, 30);
	do {
		uint64_t start = time + truth_length(seed, 700 * FG_MS);
		truth->exits =
			mortal && time > START && start < truth->end && truth_chance(seed, 10);
		if (truth->exits) {
			truth->to = start;
			return;
		}
		struct true_wait wait = make_wait(seed, time, start, truth_chance(seed, 30));
		/* A waking from before the window is never told. */
		if (wait.early && wait.early < START) {
			wait.early = 0;
			wait.state = wait.wake == start ? RUNNABLE : wait.state;
		}
		fg_vec_push(&truth->waits, wait);
		time = wait.end;
	} while (time <= truth->end);
}

void truth_deinit(struct truth *truth)
{
	fg_vec_deinit(&truth->waits);
}

const struct true_wait *truth_wait_at(const struct truth *truth, uint64_t time)
{
	fg_vec_each(wait, &truth->waits)
		if (wait->start <= time && time < wait->end)
			return wait;
	return NULL;
}

enum fg_state truth_state_at(const struct truth *truth, uint64_t time)
{
	const struct true_wait *wait = truth_wait_at(truth, time);
	return !wait ? RUNNING : time < wait->wake ? wait->state : RUNNABLE;
}

struct fg_thread_times truth_until(const struct truth *truth, uint64_t time)
{
	struct fg_thread_times times = { .from = truth->from, .to = time };
	times.ns[RUNNING] = time - truth->from;
	fg_vec_each(wait, &truth->waits) {
		uint64_t start = fg_min(fg_max(wait->start, truth->from), time);
		uint64_t wake = fg_min(fg_max(wait->wake, truth->from), time);
		uint64_t end = fg_min(fg_max(wait->end, truth->from), time);
		times.ns[wait->state] += wake - start;
		times.ns[RUNNABLE] += end - wake;
		times.ns[RUNNING] -= end - start;
		times.switches += wait->start > truth->from && wait->start <= time;
		if (wait->end > truth->from && wait->end <= time)
			times.waits[fg_wait_bucket(end - start)]++;
	}
	return times;
}

void truth_assert_equalled(const struct truth *truth, const struct rig *rig)
{
	struct fg_thread_times wanted = truth_until(truth, truth->to);
	struct fg_thread_times got = rig_sum(rig);
	for (enum fg_state state = 0; state < FG_STATE_COUNT; state++)
		assert_int_equal(got.ns[state], wanted.ns[state]);
	assert_int_equal(got.switches, wanted.switches);
	assert_memory_equal(got.waits, wanted.waits, sizeof(got.waits));
	assert_int_equal(rig->scheduler.anomalies, 0);
}

void truth_assert_not_exceeded(const struct truth *truth, const struct rig *rig)
{
	struct fg_thread_times wanted = truth_until(truth, truth->to);
	struct fg_thread_times got = rig_sum(rig);
	for (enum fg_state state = 0; state < FG_KNOWN_STATES; state++)
		assert_in_range(got.ns[state], 0, wanted.ns[state]);
	assert_in_range(got.switches, 0, wanted.switches);
}
