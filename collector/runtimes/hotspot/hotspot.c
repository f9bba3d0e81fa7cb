#include "hotspot.h"
#include "../../symbols/proc_entry.h"
#include "../../tasks/tasks.h"
#include "../runtime.h"
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <string.h>

#define LONGEST_COMMAND (4 << 20)

/* `file` is "cmdline" or "environ". */
static bool was_started_with(const char *proc, uint32_t pid, const char *file, const char *flag)
{
	FG_AUTO_FREE char *path = fg_format("%s/%u/%s", proc, fg_proc_entry(proc, pid), file);
	FG_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	FG_AUTO_BUFFER struct fg_buffer words = { 0 };
	return fd >= 0 && fg_read_fd(fd, LONGEST_COMMAND, &words) == 0 &&
	       memmem(fg_buffer_text(&words), words.len, flag, strlen(flag));
}

bool fg_hotspot_keeps_frame_pointers(const char *proc, uint32_t pid)
{
	static const char on[] = "-XX:+PreserveFramePointer";
	static const char off[] = "-XX:-PreserveFramePointer";
	return (was_started_with(proc, pid, "cmdline", on) ||
		was_started_with(proc, pid, "environ", on)) &&
	       !was_started_with(proc, pid, "cmdline", off) &&
	       !was_started_with(proc, pid, "environ", off);
}

struct flag_call {
	struct fg_timed_call call;
	char *proc;
	uint32_t pid;
	bool set;
};

static void read_flag(struct fg_timed_call *call)
{
	struct flag_call *job = fg_container_of(call, struct flag_call, call);
	job->set = fg_hotspot_keeps_frame_pointers(job->proc, job->pid);
}

static void destroy_flag_call(struct fg_timed_call *call)
{
	struct flag_call *job = fg_container_of(call, struct flag_call, call);
	free(job->proc);
	free(job);
}

static void inspect(struct fg_tasks *tasks, struct fg_process *process,
		    struct fg_runtime_process *state)
{
	if (!tasks->proc)
		return;
	struct flag_call *job = fg_new(struct flag_call);
	job->call = (struct fg_timed_call){ read_flag, destroy_flag_call };
	job->proc = fg_strdup(tasks->proc);
	job->pid = process->pid;
	if (!fg_tasks_ask(tasks, process, &job->call))
		return;
	state->keeps_frame_pointers = job->set;
	destroy_flag_call(&job->call);
}

/* A small leaf begins at a multiple of 16, with "sub $N, %rsp" in 7 bytes. It saves rbp in 5 or 8.
 */
static bool may_precede_record(uint64_t pc)
{
	return pc % 16 == 7 || pc % 16 == 12 || pc % 16 == 15;
}

const struct fg_runtime_ops fg_runtime_hotspot = {
	.library = "libjvm.so",
	.inspect = inspect,
	.may_precede_record = may_precede_record,
};
