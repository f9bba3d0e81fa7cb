/*
 * Reads from a JVM's command line and environment whether its compiled methods keep frame pointers.
 */
#include "../symbols/proc_entry.h"
#include "tasks.h"
#include <fgtrace/base/file.h>

struct flag_errand {
	struct fg_errand errand;
	char *proc;
	uint32_t pid;
	bool set;
};

static void read_flag(struct fg_errand *errand)
{
	struct flag_errand *job = fg_container_of(errand, struct flag_errand, errand);
	job->set = fg_proc_jvm_keeps_frame_pointers(job->proc, job->pid);
}

static void destroy_flag_errand(struct fg_errand *errand)
{
	struct flag_errand *job = fg_container_of(errand, struct flag_errand, errand);
	free(job->proc);
	free(job);
}

bool fg_tasks_jvm_keeps_frame_pointers(struct fg_tasks *tasks, struct fg_process *process)
{
	if (!tasks->proc || !fg_starts_with(fg_base_name(process->executable), "java"))
		return false;
	struct flag_errand *job = fg_new(struct flag_errand);
	job->errand = (struct fg_errand){ read_flag, destroy_flag_errand };
	job->proc = fg_strdup(tasks->proc);
	job->pid = process->pid;
	if (!fg_tasks_ask(tasks, process, &job->errand))
		return false;
	bool set = job->set;
	destroy_flag_errand(&job->errand);
	return set;
}
