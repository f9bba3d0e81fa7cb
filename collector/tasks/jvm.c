/*
 * Reads from a JVM's command line and environment whether its compiled methods keep frame pointers.
 */
#include "../symbols/proc_entry.h"
#include "tasks.h"
#include <fgtrace/base/file.h>

struct flag_call {
	struct fg_timed_call call;
	char *proc;
	uint32_t pid;
	bool set;
};

static void read_flag(struct fg_timed_call *call)
{
	struct flag_call *job = fg_container_of(call, struct flag_call, call);
	job->set = fg_proc_jvm_keeps_frame_pointers(job->proc, job->pid);
}

static void destroy_flag_call(struct fg_timed_call *call)
{
	struct flag_call *job = fg_container_of(call, struct flag_call, call);
	free(job->proc);
	free(job);
}

bool fg_tasks_jvm_keeps_frame_pointers(struct fg_tasks *tasks, struct fg_process *process)
{
	if (!tasks->proc || !fg_starts_with(fg_base_name(process->executable), "java"))
		return false;
	struct flag_call *job = fg_new(struct flag_call);
	job->call = (struct fg_timed_call){ read_flag, destroy_flag_call };
	job->proc = fg_strdup(tasks->proc);
	job->pid = process->pid;
	if (!fg_tasks_ask(tasks, process, &job->call))
		return false;
	bool set = job->set;
	destroy_flag_call(&job->call);
	return set;
}
