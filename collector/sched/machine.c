#include "ledger.h"
#include <fgtrace/base/units.h>
#include <string.h>

/* A waking that comes while its thread is still on the CPU is for a switch-out this near. */
#define EARLY_WAKING (500 * FG_US)

void fg_scheduler_deinit(struct fg_scheduler *scheduler)
{
	fg_vec_deinit(&scheduler->gaps);
}

enum fg_state fg_state_of_letter(char letter)
{
	static const char *const letters[] = {
		[FG_STATE_RUNNABLE] = "RW",
		[FG_STATE_SLEEPING] = "SIP",
		[FG_STATE_UNINTERRUPTIBLE] = "D",
		[FG_STATE_STOPPED] = "Tt",
	};
	for (enum fg_state state = FG_STATE_RUNNABLE; letter && state <= FG_STATE_STOPPED; state++)
		if (strchr(letters[state], letter))
			return state;
	return FG_STATE_UNKNOWN;
}

static void begin_wait(struct fg_sched_thread *thread, uint64_t time, enum fg_state state)
{
	thread->state = state;
	thread->undecided = false;
	thread->woken = state == FG_STATE_RUNNABLE;
	thread->wait.start = thread->wait.wake = time;
	thread->wait.state = state;
	thread->wait.stack = 0;
	thread->wait.futex = 0;
}

static void become_undecided(struct fg_sched_thread *thread, uint64_t time, enum fg_state likely)
{
	begin_wait(thread, time, FG_STATE_UNKNOWN);
	thread->undecided = true;
	thread->likely_state = likely;
	thread->waker.time = 0;
}

/* The thread has done nothing from its wait's start to `time`; an observation may say more. */
static void use_observation(struct fg_sched_thread *thread, uint64_t time)
{
	if (!fg_ledger_observed(thread, time) || (thread->wait.stack && !thread->undecided))
		return;
	if (thread->undecided)
		begin_wait(thread, thread->wait.start, thread->observed.state);
	thread->wait.stack = thread->observed.stack;
	thread->wait.futex = thread->observed.futex;
	thread->changed = true;
}

/* An event shows that an undecided thread was off the CPU, and perhaps that it was blocked. */
static void decide_waiting(struct fg_sched_thread *thread, uint64_t time, bool blocked)
{
	use_observation(thread, time);
	if (!thread->undecided)
		return;
	enum fg_state state = thread->likely_state;
	if (state == FG_STATE_RUNNING || (blocked && state == FG_STATE_RUNNABLE))
		state = FG_STATE_UNKNOWN;
	begin_wait(thread, thread->wait.start, state);
}

static void end_wait(struct fg_scheduler *scheduler, struct fg_sched_thread *thread, uint64_t time,
		     uint32_t flags, struct fg_preemptor_finder *finder)
{
	fg_ledger_account(scheduler, thread, thread->state, time);
	if (thread->state == FG_STATE_RUNNING)
		return;
	struct fg_wait wait = thread->wait;
	wait.flags = flags;
	wait.end = fg_max(time, wait.wake);
	if (!thread->woken)
		wait.wake = wait.end;
	wait.blocked_weight = fg_state_is_blocked(wait.state) ? wait.wake - wait.start : 0;
	wait.runnable_weight = wait.end - wait.wake;
	if (thread->woken && wait.state != FG_STATE_RUNNABLE && thread->waker.time) {
		wait.waker = thread->waker.task;
		wait.waker_stack = thread->waker.stack;
		wait.flags |= thread->waker.interrupt ? FG_WAIT_INTERRUPT : 0;
	}
	if (finder && wait.runnable_weight && !thread->hops)
		finder->find(finder, &wait);
	if (!thread->last_wait_told)
		fg_ledger_write_wait(scheduler, thread, &wait);
}

/* Gaps are applied to a thread when it is next looked at, so that each costs nothing by itself. */
static void apply_gaps(struct fg_scheduler *scheduler, struct fg_sched_thread *thread)
{
	if (thread->gaps_seen == scheduler->gaps.len)
		return;
	uint64_t from = fg_max(scheduler->gaps.items[thread->gaps_seen].from, thread->times.to);
	uint64_t until = fg_max(fg_vec_last(&scheduler->gaps)->until, from);
	thread->gaps_seen = scheduler->gaps.len;
	if (from >= scheduler->end)
		return;
	fg_ledger_touch(scheduler, thread);
	use_observation(thread, from);
	enum fg_state likely = thread->undecided ? thread->likely_state : thread->wait.state;
	end_wait(scheduler, thread, from, FG_WAIT_OPEN_END, NULL);
	fg_ledger_account(scheduler, thread, FG_STATE_UNKNOWN, until);
	become_undecided(thread, until, likely);
}

void fg_sched_gap(struct fg_scheduler *scheduler, uint64_t from, uint64_t until)
{
	if (scheduler->gaps.len)
		until = fg_max(until, fg_vec_last(&scheduler->gaps)->until);
	fg_vec_push(&scheduler->gaps, (struct fg_sched_gap){ from, until });
}

/* Returns false if the event is to be ignored. Otherwise *time no longer lies in the past. */
static bool admit(struct fg_scheduler *scheduler, struct fg_sched_thread *thread, uint64_t *time)
{
	if (!thread->followed)
		return false;
	apply_gaps(scheduler, thread);
	/* What comes from the time of a gap is only a part of what happened in it. */
	if (thread->undecided && *time < thread->wait.start)
		return false;
	fg_ledger_touch(scheduler, thread);
	uint64_t latest = fg_max(thread->wait.wake, fg_min(thread->times.to, scheduler->end));
	scheduler->anomalies += *time < thread->wait.start;
	*time = fg_max(*time, latest);
	return true;
}

void fg_sched_switch_out(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
			 uint64_t time, const struct fg_wait *wait)
{
	if (!admit(scheduler, thread, &time))
		return;
	if (thread->undecided || thread->state == FG_STATE_RUNNING) {
		fg_ledger_account(scheduler, thread, FG_STATE_RUNNING, time);
	} else {
		/* It came back unseen: what is known of its wait ends at the last sign of it. */
		scheduler->anomalies++;
		end_wait(scheduler, thread, fg_max(thread->wait.wake, thread->times.to),
			 FG_WAIT_OPEN_END, NULL);
		fg_ledger_account(scheduler, thread, FG_STATE_UNKNOWN, time);
	}
	begin_wait(thread, time, wait->state);
	thread->wait.cpu = wait->cpu;
	thread->wait.stack = wait->stack;
	thread->wait.futex = wait->futex;
	thread->times.switches += time <= scheduler->end;
	if (thread->waker.time + EARLY_WAKING < time)
		thread->waker.time = 0;
}

static void become_runnable(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
			    uint64_t time)
{
	fg_ledger_account(scheduler, thread, thread->state, time);
	thread->state = FG_STATE_RUNNABLE;
	thread->wait.wake = time;
	thread->woken = true;
}

void fg_sched_wake(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
		   const struct fg_waker *waker)
{
	uint64_t time = waker->time;
	if (!admit(scheduler, thread, &time))
		return;
	decide_waiting(thread, time, true);
	if (thread->state == FG_STATE_RUNNABLE)
		return;
	/*
	 * If it is running, this may be for the switch-out to come, or it may spare the thread
	 * that. So it is kept, and counts only if no other waking ends the next wait.
	 */
	thread->waker = *waker;
	if (thread->state != FG_STATE_RUNNING)
		become_runnable(scheduler, thread, time);
}

void fg_sched_switch_in(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
			uint64_t time, struct fg_preemptor_finder *finder)
{
	if (!admit(scheduler, thread, &time))
		return;
	decide_waiting(thread, time, false);
	if (thread->state == FG_STATE_RUNNING) {
		scheduler->anomalies++;
		fg_ledger_account(scheduler, thread, FG_STATE_UNKNOWN, time);
	} else {
		if (!thread->woken && thread->waker.time)
			become_runnable(scheduler, thread,
					fg_max(thread->wait.start, thread->times.to));
		use_observation(thread, time);
		if (time <= scheduler->end && thread->wait.state != FG_STATE_UNKNOWN)
			thread->times.waits[fg_wait_bucket(time - thread->wait.start)]++;
		end_wait(scheduler, thread, time, 0, finder);
	}
	begin_wait(thread, time, FG_STATE_RUNNING);
	thread->waker.time = 0;
}

void fg_sched_follow(struct fg_scheduler *scheduler, struct fg_sched_thread *thread, uint32_t task,
		     uint64_t time, enum fg_state state, enum fg_state likely)
{
	if (thread->followed && thread->task != task) {
		thread->changed = true;
		fg_sched_flush(scheduler, thread, time);
		thread->changed = true;
	}
	thread->task = task;
	if (thread->followed || time >= scheduler->end)
		return;
	time = fg_max(time, scheduler->start);
	thread->followed = thread->changed = true;
	thread->dormant = thread->last_wait_told = false;
	thread->followed_from = time;
	thread->gaps_seen = scheduler->gaps.len;
	thread->times = (struct fg_thread_times){ .from = time, .to = time };
	memset(thread->total, 0, sizeof(thread->total));
	memset(thread->in_waits, 0, sizeof(thread->in_waits));
	if (state == FG_STATE_UNKNOWN || scheduler->counts_in_kernel)
		become_undecided(thread, time, likely);
	else
		begin_wait(thread, time, state);
}

void fg_sched_flush(struct fg_scheduler *scheduler, struct fg_sched_thread *thread, uint64_t time)
{
	if (!thread->followed)
		return;
	apply_gaps(scheduler, thread);
	/* Where the kernel counts, time moves on with its totals alone. */
	if (!scheduler->counts_in_kernel) {
		use_observation(thread, time);
		if (!thread->undecided)
			fg_ledger_account(scheduler, thread, thread->state, time);
	}
	if (thread->times.to == thread->times.from)
		return;
	if (thread->changed)
		fg_ledger_write_times(scheduler, thread, true);
	else
		thread->dormant = true;
}

void fg_sched_unfollow(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
		       uint64_t time)
{
	if (!thread->followed)
		return;
	apply_gaps(scheduler, thread);
	use_observation(thread, time >= scheduler->end ? UINT64_MAX : time);
	time = fg_max(fg_min(time, scheduler->end), thread->times.to);
	/* The last totals of an exiting thread come a moment before the record of its exit. */
	if (scheduler->counts_in_kernel && thread->state == FG_STATE_RUNNING &&
	    time - thread->times.to < 10 * FG_MS)
		time = thread->times.to;
	if (scheduler->counts_in_kernel) {
		end_wait(scheduler, thread, thread->times.to, FG_WAIT_OPEN_END, NULL);
		fg_ledger_account(scheduler, thread, FG_STATE_UNKNOWN, time);
	} else {
		end_wait(scheduler, thread, time, FG_WAIT_OPEN_END, NULL);
	}
	fg_ledger_write_times(scheduler, thread, false);
	fg_ledger_write_remainder(scheduler, thread);
	thread->followed = false;
}

bool fg_sched_wants_observing(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
			      uint64_t before)
{
	if (!thread->followed || thread->hops)
		return false;
	apply_gaps(scheduler, thread);
	if (thread->state == FG_STATE_RUNNING || thread->wait.start > before ||
	    fg_ledger_observed(thread, UINT64_MAX))
		return false;
	bool idling = thread->quiet && thread->state == FG_STATE_SLEEPING;
	return !thread->wait.stack && !idling && !thread->last_wait_told;
}
