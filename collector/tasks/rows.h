/*
 * The rows that threads have in one segment's profile.
 */
#pragma once

#include <fgtrace/profile/profile.h>

struct fg_tasks;
struct fg_live_thread;

/* A zeroed one is empty. */
struct fg_task_rows {
	struct fg_map by_thread; /* from its address to the pair of its thread row and task row */
};

void fg_task_rows_deinit(struct fg_task_rows *rows);

/* The thread's row in the profile's tasks, under its present names. */
uint32_t fg_tasks_row(struct fg_tasks *tasks, struct fg_live_thread *thread);
/* Its row in the profile's threads; 0 if it has none. */
uint32_t fg_task_rows_thread(const struct fg_task_rows *rows, const struct fg_live_thread *thread);
/* Its next task row is to be made anew, and to point to this thread row, or to a new one for 0. */
void fg_task_rows_set(struct fg_task_rows *rows, const struct fg_live_thread *thread, uint32_t row);
