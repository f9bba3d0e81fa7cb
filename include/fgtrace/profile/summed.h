/*
 * Rows that stand for many threads. Once a process has had very many short-lived threads, its new
 * ones take turns with a few rows, which have its pid and FG_SUMMED_TID. One thread has such a row
 * at a time, and its life ends with a record of thread times that is not `open` and not empty.
 */
#pragma once

#include <fgtrace/profile/sink.h>

#define FG_SUMMED_TID FG_REAPED_ID

static inline bool fg_thread_is_summed(const struct fg_thread *thread)
{
	return thread->tid == FG_SUMMED_TID && thread->pid != FG_REAPED_ID;
}

static inline bool fg_task_is_summed(const struct fg_profile *profile, uint32_t task)
{
	return fg_thread_is_summed(fg_profile_thread_of(profile, task));
}

static inline bool fg_times_end_summed_life(const struct fg_profile *profile,
					    const struct fg_thread_times *times)
{
	return !times->open && times->from < times->to && fg_task_is_summed(profile, times->task);
}

/* The id and the name for a report. A summed row's threads need not have had the task's name. */
static inline long fg_task_shown_tid(const struct fg_profile *profile, uint32_t task)
{
	return fg_task_is_summed(profile, task) ? -1
						: (long)fg_profile_thread_of(profile, task)->tid;
}

static inline const char *fg_task_shown_name(const struct fg_profile *profile, uint32_t task)
{
	return fg_task_is_summed(profile, task)
		       ? "[short-lived]"
		       : fg_profile_text(profile, profile->tasks.items[task].name);
}
