/*
 * The rows that threads have in one segment's profile.
 *
 * A row is never freed, and whatever reads the profile keeps sums for each. So a process that keeps
 * starting short-lived threads gets summed rows for them (summed.h), which are used over and over.
 */
#pragma once

#include <fgtrace/base/units.h>
#include <fgtrace/profile/profile.h>

/* A thread is short-lived if it ends this soon. So many of each process keep their own rows. */
#define FG_SHORT_LIFE FG_SECOND
#define FG_SHORT_THREADS_KEPT 4000

struct fg_tasks;
struct fg_live_thread;

/* A zeroed one is empty. */
struct fg_task_rows {
	struct fg_map by_thread; /* from its address to the pair of its thread row and task row */
	struct fg_map pools;	 /* by address space: the summed rows that no living thread has */
	uint64_t summed;	 /* how many threads have had a summed row */
};

void fg_task_rows_deinit(struct fg_task_rows *rows);

/* The thread's row in the profile's tasks, under its present names. */
uint32_t fg_tasks_row(struct fg_tasks *tasks, struct fg_live_thread *thread);
/* Its row in the profile's threads; 0 if it has none. */
uint32_t fg_task_rows_thread(const struct fg_task_rows *rows, const struct fg_live_thread *thread);
/* Its next task row is to be made anew, and to point to this thread row, or to a new one for 0. */
void fg_task_rows_set(struct fg_task_rows *rows, const struct fg_live_thread *thread, uint32_t row);

bool fg_tasks_is_summed(const struct fg_tasks *tasks, const struct fg_live_thread *thread);
/* At its exit. Its last records still go to its row, though that is free for another thread. */
void fg_tasks_release_row(struct fg_tasks *tasks, const struct fg_live_thread *thread);
/* Gives a living thread that has a summed row one of its own, for good. */
void fg_tasks_stop_summing(struct fg_tasks *tasks, struct fg_live_thread *thread);
/* Adds a notice if any thread has been summed. */
void fg_tasks_explain_summing(const struct fg_tasks *tasks);
