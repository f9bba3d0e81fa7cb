#include "accounting.h"
#include <string.h>

/* Totals this near to the start of following can stand for the totals at that moment. */
#define NEAR (10 * FG_MS)

/* A waking may come a little before the switch-out, and then the wait has no blocked part. */
static bool ended(const struct fg_waker *waker, const struct fg_wait *wait)
{
	bool early = wait->wake == wait->start && waker->time < wait->start &&
		     wait->start - waker->time <= FG_EARLY_WAKING;
	return waker->time && fg_state_is_blocked(wait->state) &&
	       (waker->time == wait->wake || early);
}

void fg_sched_captured(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
		       const struct fg_wait *captured)
{
	if (!thread->followed || captured->start > captured->wake || captured->wake > captured->end)
		return;
	struct fg_wait wait = *captured;
	if (ended(&thread->waker, &wait))
		fg_sched_name_waker(&wait, &thread->waker);
	if (thread->waker.time <= wait.end)
		thread->waker.time = 0;
	if (wait.blocked_weight != wait.wake - wait.start ||
	    wait.runnable_weight != wait.end - wait.wake)
		wait.flags |= FG_WAIT_SAMPLED;
	if (wait.state == FG_STATE_SLEEPING &&
	    fg_sched_frozen_within(thread, wait.start, wait.wake))
		thread->thawed_at = wait.wake;
	thread->captured_until = fg_max(thread->captured_until, wait.end);
	thread->last_wait_told = thread->captured_until > scheduler->end;
	fg_sched_write_wait(scheduler, thread, &wait);
}

static void remember(struct fg_sched_thread *thread, const struct fg_totals *totals)
{
	thread->counted_at = totals->time;
	thread->counted_state = totals->state;
	thread->counted_switches = totals->switches;
	memcpy(thread->counted, totals->ns, sizeof(thread->counted));
	memcpy(thread->counted_waits, totals->waits, sizeof(thread->counted_waits));
}

static bool is_near(uint64_t a, uint64_t b)
{
	return fg_max(a, b) - fg_min(a, b) <= NEAR;
}

/* The kernel goes on counting sleep for a thread that is frozen without a switch. */
static uint64_t frozen_sleep(const struct fg_sched_thread *thread, const struct fg_totals *totals)
{
	bool still_in_it = totals->blocked_state == FG_STATE_SLEEPING &&
			   fg_sched_frozen_within(thread, totals->wait_start, totals->wake);
	return fg_sub_capped(still_in_it ? totals->wake : thread->thawed_at,
			     fg_max(thread->frozen_at, thread->counted_at));
}

/* The two clocks of a life begin microseconds apart. That comes off its state at the time. */
static void add_differences(struct fg_sched_thread *thread, const struct fg_totals *totals,
			    uint64_t span)
{
	uint64_t ns[FG_KNOWN_STATES];
	uint64_t sum = 0;
	for (enum fg_state state = 0; state < FG_KNOWN_STATES; state++)
		sum += ns[state] = fg_sub_capped(totals->ns[state], thread->counted[state]);
	uint64_t frozen = fg_min(frozen_sleep(thread, totals), ns[FG_STATE_SLEEPING]);
	ns[FG_STATE_SLEEPING] -= frozen;
	ns[FG_STATE_UNINTERRUPTIBLE] += frozen;
	uint64_t excess = fg_sub_capped(sum, span);
	for (unsigned i = 0; i < FG_KNOWN_STATES; i++) {
		enum fg_state state = (thread->counted_state + i) % FG_KNOWN_STATES;
		uint64_t cut = fg_min(excess, ns[state]);
		excess -= cut;
		thread->times.ns[state] += ns[state] - cut;
		thread->times.to += ns[state] - cut;
	}
	thread->times.switches += fg_sub_capped(totals->switches, thread->counted_switches);
	for (unsigned bucket = 0; bucket < FG_WAIT_BUCKETS; bucket++)
		thread->times.waits[bucket] += (uint32_t)fg_sub_capped(
			totals->waits[bucket], thread->counted_waits[bucket]);
}

static void add_totals(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
		       const struct fg_totals *totals)
{
	uint64_t from = thread->times.to;
	uint64_t to = fg_min(totals->time, scheduler->end);
	if (!thread->counted_at) {
		thread->counted_at = totals->origin;
		thread->counted_state = FG_STATE_RUNNABLE;
	}
	if (is_near(thread->counted_at, from)) {
		add_differences(thread, totals, fg_sub_capped(to, from));
		fg_sched_account(scheduler, thread, FG_STATE_UNKNOWN, to);
		return;
	}
	/* It was selected through another thread's renaming: only its present wait is known. */
	bool waiting = totals->state != FG_STATE_RUNNING;
	fg_sched_account(scheduler, thread, FG_STATE_UNKNOWN, waiting ? totals->wait_start : to);
	fg_sched_account(scheduler, thread, totals->blocked_state,
			 totals->state == FG_STATE_RUNNABLE ? totals->wake : to);
	fg_sched_account(scheduler, thread, FG_STATE_RUNNABLE, to);
}

static void take_state(struct fg_sched_thread *thread, const struct fg_totals *totals)
{
	struct fg_wait *wait = &thread->wait;
	if (wait->start != totals->wait_start || totals->state == FG_STATE_RUNNING)
		*wait = (struct fg_wait){ .start = totals->wait_start };
	thread->state = totals->state;
	thread->undecided = false;
	thread->woken = totals->state == FG_STATE_RUNNABLE;
	wait->state = totals->blocked_state;
	wait->wake = thread->woken ? fg_max(totals->wake, wait->start) : wait->start;
	wait->cpu = totals->cpu;
	fg_sched_take_stack(thread, totals->time);
}

void fg_sched_totals(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
		     const struct fg_totals *totals)
{
	if (totals->time < thread->counted_at)
		return;
	if (thread->followed && totals->time >= thread->times.to) {
		if (thread->undecided || totals->switches != thread->counted_switches ||
		    totals->state != thread->state)
			fg_sched_touch(scheduler, thread);
		add_totals(scheduler, thread, totals);
		take_state(thread, totals);
	}
	remember(thread, totals);
}

/* Even a state that is known is left to the first totals, which count from the same moment. */
static void begin(struct fg_sched_thread *thread, uint64_t time, enum fg_state state,
		  enum fg_state likely)
{
	(void)state;
	fg_sched_become_undecided(thread, time, likely);
}

/* For the time from a thread's last totals on. */
static void end(struct fg_scheduler *scheduler, struct fg_sched_thread *thread, uint64_t time,
		uint64_t known_until)
{
	fg_sched_take_stack(thread, known_until);
	bool running = thread->state == FG_STATE_RUNNING;
	if (!running && !thread->undecided && thread->captured_until <= thread->wait.start) {
		struct fg_wait wait = fg_sched_wait_until(thread, thread->times.to);
		wait.flags = FG_WAIT_OPEN_END;
		if (thread->woken && ended(&thread->waker, &wait))
			fg_sched_name_waker(&wait, &thread->waker);
		fg_sched_write_wait(scheduler, thread, &wait);
	}
	/* A thread sends its own last totals, a moment before the record of its exit. */
	bool exiting = running && time < scheduler->end && is_near(time, thread->times.to);
	fg_sched_account(scheduler, thread, exiting ? FG_STATE_RUNNING : FG_STATE_UNKNOWN, time);
}

/* The totals hold through a gap, but the waits that ended in it are missing. */
static void note_gap(struct fg_scheduler *scheduler, uint64_t from, uint64_t until)
{
	struct fg_counter lost = {
		.from = from, .to = until, .value = until - from, .kind = FG_COUNTER_WAITS_LOST
	};
	fg_sink_counter(scheduler->sink, &lost);
}

/* It has no `advance`: time moves on with the totals alone. */
const struct fg_sched_accounting fg_accounting_by_totals = {
	.begin = begin,
	.end = end,
	.gap = note_gap,
};
