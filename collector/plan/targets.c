#include "targets.h"
#include "../tasks/proc.h"
#include <dirent.h>
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/privilege.h>

static struct fg_error *check_process(const char *proc, uint32_t pid)
{
	uint32_t process = fg_proc_process_of(proc, pid);
	if (process && process != pid)
		return fg_error_advise(
			fg_error_new(FG_ERROR_FAILURE, "%u is a thread, not a process", pid),
			"use -t %u for that thread, or -p %u for its whole process", pid, process);
	FG_AUTO_VEC struct fg_proc_threads scan = { 0 };
	fg_proc_add_process(proc, pid, &scan);
	fg_vec_each(thread, &scan)
		if (!fg_proc_is_dead(thread))
			return NULL;
	return fg_error_advise(
		fg_error_new(FG_ERROR_FAILURE,
			     scan.len ? "process %u has exited" : "there is no process %u", pid),
		"--comm NAME selects by name, also processes that start later");
}

static bool cgroup_exists(const char *sys, const char *path)
{
	if (fg_starts_with(path, "/sys/fs/cgroup"))
		return fg_is_directory(path);
	FG_AUTO_FREE char *root = fg_format("%s/fs/cgroup", sys);
	DIR *hierarchies = opendir(root);
	/* Where they are not mounted, there is no telling. */
	bool found = !hierarchies;
	for (struct dirent *entry; !found && (entry = readdir(hierarchies));) {
		/* "." stands for cgroup v2, and the others for the hierarchies of v1. */
		FG_AUTO_FREE char *directory = fg_format("%s/%s%s", root, entry->d_name, path);
		found = !fg_text_equal(entry->d_name, "..") && fg_is_directory(directory);
	}
	if (hierarchies)
		closedir(hierarchies);
	return found;
}

struct fg_error *fg_check_targets(const struct fg_host *host, const struct fg_task_filter *filter)
{
	fg_vec_each(pid, &filter->pids)
		FG_TRY(check_process(host->proc, *pid));
	fg_vec_each(tid, &filter->tids)
		if (!fg_proc_process_of(host->proc, *tid))
			return fg_error_new(FG_ERROR_FAILURE, "there is no thread %u", *tid);
	fg_vec_each(path, &filter->cgroups)
		if (!cgroup_exists(host->sys, *path))
			return fg_error_advise(
				fg_error_new(FG_ERROR_FAILURE, "there is no cgroup %s", *path),
				"give it as /proc/PID/cgroup does, or as a directory under "
				"/sys/fs/cgroup");
	return NULL;
}

/* The kernel allows an event on a task to those who may read that link. */
struct fg_error *fg_check_ownership(const char *proc, uint32_t tid)
{
	FG_AUTO_FREE char *executable = fg_proc_executable(proc, tid);
	if (executable || errno != EACCES)
		return NULL;
	return fg_error_advise(fg_error_new(FG_ERROR_PERMISSION,
					    "task %u belongs to another user, or is privileged",
					    tid),
			       "%s", fg_user_or_root("run fgtrace with sudo", FG_PTRACE_REMEDY));
}

struct fg_error *fg_check_cpus(const struct fg_access *access, const struct fg_task_filter *filter)
{
	fg_vec_each(cpu, &filter->cpus) {
		if (fg_ids_contain(&access->cpus, *cpu))
			continue;
		FG_AUTO_FREE char *online =
			fg_read_text("%s/devices/system/cpu/online", access->host->sys);
		return fg_error_advise(
			fg_error_new(FG_ERROR_FAILURE, "CPU %u does not exist or is offline", *cpu),
			"the online CPUs are %s", online ?: "not known");
	}
	return NULL;
}
