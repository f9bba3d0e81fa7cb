#include "tasks.h"

void fg_task_rows_deinit(struct fg_task_rows *rows)
{
	fg_map_deinit(&rows->by_thread);
}

uint32_t fg_task_rows_thread(const struct fg_task_rows *rows, const struct fg_live_thread *thread)
{
	return (uint32_t)(fg_map_get(&rows->by_thread, (uintptr_t)thread) >> 32);
}

void fg_task_rows_set(struct fg_task_rows *rows, const struct fg_live_thread *thread, uint32_t row)
{
	fg_map_put(&rows->by_thread, (uintptr_t)thread, fg_pair(row, 0));
}

static uint32_t add_thread_row(struct fg_profile *profile, const struct fg_process *process,
			       uint32_t tid)
{
	struct fg_thread row = {
		.pid = process->pid,
		.tid = tid,
		.kernel = process->kernel,
		.ancestors = fg_profile_intern(profile, process->ancestors),
	};
	return fg_profile_add_thread(profile, &row);
}

uint32_t fg_tasks_row(struct fg_tasks *tasks, struct fg_live_thread *thread)
{
	uint32_t row = (uint32_t)fg_map_get(&tasks->rows.by_thread, (uintptr_t)thread);
	if (row)
		return row;
	struct fg_profile *profile = tasks->profile;
	const struct fg_process *process = thread->process;
	if (!thread->cgroups_read_at)
		fg_tasks_read_cgroups(tasks, thread, thread->born);
	struct fg_task task = { .selected = thread->selected };
	task.thread = fg_task_rows_thread(&tasks->rows, thread)
			      ?: add_thread_row(profile, process, thread->tid);
	task.name = fg_profile_intern(profile, thread->name);
	task.process = fg_profile_intern(profile, process->name);
	task.executable = fg_profile_intern(profile, process->executable);
	task.cgroups = fg_profile_intern(profile, thread->cgroups);
	row = fg_profile_task(profile, &task);
	fg_map_put(&tasks->rows.by_thread, (uintptr_t)thread, fg_pair(task.thread, row));
	return row;
}
