#include "renew.h"
#include <string.h>

void fg_sched_cut(struct fg_scheduler *scheduler, struct fg_sched_thread *thread, uint64_t time)
{
	if (!thread->followed)
		return;
	/* This leaves the thread's state and its wait as they are. */
	fg_sched_unfollow(scheduler, thread, time);
	/* Or in time every thread that had ever woken a selected one would be followed. */
	if (thread->hops) {
		/* An open wait of no length says that what it does from now on is not known. */
		struct fg_wait end = { .start = time,
				       .wake = time,
				       .end = time,
				       .task = thread->task,
				       .flags = FG_WAIT_CONTEXT | FG_WAIT_OPEN_END };
		fg_sink_wait(scheduler->sink, &end);
		return;
	}
	thread->followed = thread->changed = true;
	thread->followed_from = thread->times.from = thread->times.to;
	memset(thread->times.ns, 0, sizeof(thread->times.ns));
	memset(thread->total, 0, sizeof(thread->total));
	memset(thread->in_waits, 0, sizeof(thread->in_waits));
}

size_t fg_scheduler_renew(struct fg_scheduler *scheduler, uint64_t time)
{
	scheduler->start = time;
	scheduler->anomalies = scheduler->alive_ns = scheduler->unknown_ns = 0;
	size_t count = 0;
	fg_vec_each(gap, &scheduler->gaps)
		if (gap->until > time)
			scheduler->gaps.items[count++] = *gap;
	size_t past = scheduler->gaps.len - count;
	scheduler->gaps.len = count;
	return past;
}
