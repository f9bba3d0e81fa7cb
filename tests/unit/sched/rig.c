#include "rig.h"

static void keep(struct fg_sink *sink, struct fg_record record)
{
	struct rig *rig = fg_container_of(sink, struct rig, sink);
	if (record.kind == FG_RECORD_WAIT)
		fg_vec_push(&rig->waits, *record.wait);
	else if (record.kind == FG_RECORD_COUNTER)
		rig->lost_ns += record.counter->value;
	else
		fg_vec_push(&rig->times, *record.times);
}

struct rig *rig_create(bool counts_in_kernel)
{
	struct rig *rig = fg_new(struct rig);
	rig->sink.put = keep;
	rig->scheduler =
		(struct fg_scheduler){ &rig->sink, START, UINT64_MAX, NO_STACK,
				       .accounting = counts_in_kernel
							     ? &fg_accounting_by_totals
							     : &fg_accounting_by_switches };
	return rig;
}

void rig_destroy_at(struct rig **rig)
{
	fg_scheduler_deinit(&(*rig)->scheduler);
	fg_vec_deinit(&(*rig)->waits);
	fg_vec_deinit(&(*rig)->times);
	free(*rig);
}

void rig_find(struct rig *rig, enum fg_state likely)
{
	fg_sched_follow(&rig->scheduler, &rig->thread, TASK, START, UNKNOWN, likely);
}

void rig_follow(struct rig *rig, int64_t us, enum fg_state state)
{
	fg_sched_follow(&rig->scheduler, &rig->thread, TASK, AT(us), state, UNKNOWN);
}

void rig_out(struct rig *rig, int64_t us, enum fg_state state)
{
	struct fg_wait wait = { .state = state, .stack = STACK };
	fg_sched_switch_out(&rig->scheduler, &rig->thread, AT(us), &wait);
}

void rig_wake(struct rig *rig, int64_t us, uint32_t waker)
{
	fg_sched_wake(&rig->scheduler, &rig->thread,
		      &(struct fg_waker){ AT(us), waker, WAKER_STACK, .interrupt = !waker });
}

void rig_in(struct rig *rig, int64_t us)
{
	fg_sched_switch_in(&rig->scheduler, &rig->thread, AT(us), NULL);
}

void rig_flush(struct rig *rig, int64_t us)
{
	fg_sched_flush(&rig->scheduler, &rig->thread, AT(us));
}

void rig_gap(struct rig *rig, int64_t from, int64_t until)
{
	fg_sched_gap(&rig->scheduler, AT(from), AT(until));
}

void rig_observe(struct rig *rig, int64_t us, enum fg_state state)
{
	rig->thread.observed =
		(struct fg_observation){ AT(us), AT(us + 1), state, OBSERVED_STACK, FUTEX };
}

void rig_exit(struct rig *rig, int64_t us)
{
	fg_sched_unfollow(&rig->scheduler, &rig->thread, AT(us));
}

void rig_end(struct rig *rig, int64_t us)
{
	rig->scheduler.end = AT(us);
	rig_exit(rig, us);
}

struct fg_thread_times rig_sum(const struct rig *rig)
{
	struct fg_thread_times sum = { 0 };
	fg_vec_each(times, &rig->times) {
		sum.from = sum.from ?: times->from;
		sum.to = times->to;
		sum.switches += times->switches;
		for (enum fg_state state = 0; state < FG_STATE_COUNT; state++)
			sum.ns[state] += times->ns[state];
		for (unsigned bucket = 0; bucket < FG_WAIT_BUCKETS; bucket++)
			sum.waits[bucket] += times->waits[bucket];
	}
	return sum;
}

void rig_weigh(const struct rig *rig, uint64_t ns[FG_STATE_COUNT])
{
	for (enum fg_state state = 0; state < FG_STATE_COUNT; state++)
		ns[state] = 0;
	fg_vec_each(wait, &rig->waits) {
		ns[wait->state] += wait->blocked_weight;
		ns[RUNNABLE] += wait->runnable_weight;
	}
}

void rig_assert_life(const struct rig *rig, uint64_t from, uint64_t to)
{
	uint64_t at = from;
	fg_vec_each(times, &rig->times) {
		assert_int_equal(times->from, at);
		assert_in_range(times->to, at, to);
		uint64_t sum = 0;
		fg_array_each(ns, times->ns) {
			assert_in_range(*ns, 0, times->to - at);
			sum += *ns;
		}
		assert_int_equal(sum, times->to - at);
		assert_in_range(times->since, from, times->to);
		if (!rig->thread.quiet)
			assert_int_equal(times->open, times != fg_vec_last(&rig->times));
		at = times->to;
	}
	assert_int_equal(at, to);
	fg_vec_each(wait, &rig->waits) {
		assert_in_range(wait->start, from, wait->wake);
		assert_in_range(wait->end, wait->wake, to);
		assert_in_range(wait->blocked_weight, 0, to - from);
		assert_in_range(wait->runnable_weight, 0, to - from);
		assert_true(wait->blocked_weight || wait->runnable_weight);
		assert_true(wait->task && wait->stack);
	}
}

void rig_assert_states(const struct rig *rig, const uint64_t us[FG_STATE_COUNT])
{
	struct fg_thread_times sum = rig_sum(rig);
	for (enum fg_state state = 0; state < FG_STATE_COUNT; state++)
		assert_int_equal(sum.ns[state], us[state] * FG_US);
	rig_assert_life(rig, sum.from, sum.to);
}

const struct fg_wait *rig_assert_wait(const struct rig *rig, size_t index, enum fg_state state,
				      int64_t start, int64_t wake, int64_t end)
{
	assert_true(index < rig->waits.len);
	const struct fg_wait *wait = &rig->waits.items[index];
	assert_int_equal(wait->state, state);
	assert_int_equal(wait->start, AT(start));
	assert_int_equal(wait->wake, AT(wake));
	assert_int_equal(wait->end, AT(end));
	assert_int_equal(wait->blocked_weight, state == UNKNOWN ? 0 : AT(wake) - AT(start));
	assert_int_equal(wait->runnable_weight, AT(end) - AT(wake));
	return wait;
}
