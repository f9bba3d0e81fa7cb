#include "sideband.h"
#include "../perf/attr.h"
#include <fgtrace/base/file.h>
#include <string.h>

static struct tep_event *find(struct fg_tracefs *tracefs, const char *name)
{
	struct tep_event *format = NULL;
	FG_AUTO_ERROR struct fg_error *error = fg_tracefs_find(tracefs, name, &format);
	return error ? NULL : format;
}

static bool add_stream(struct fg_streams *streams, const struct tep_event *format,
		       enum fg_role role)
{
	struct fg_stream stream = { .name = format->name, .role = role, .period = 1 };
	stream.attr = fg_attr_plain(streams->access->features, PERF_TYPE_TRACEPOINT,
				    (uint64_t)format->id);
	stream.attr.sample_period = 1;
	/* The ring is shared, and wakes its reader at each sample of this event alone. */
	stream.attr.wakeup_events = 1;
	if (role == FG_ROLE_CGROUP_MOVES)
		stream.attr.sample_type |= PERF_SAMPLE_RAW;
	return fg_streams_add(streams, &stream, NULL) == 0;
}

static struct fg_error *find_fields(struct fg_sideband *sideband, struct fg_tracefs *tracefs,
				    struct tep_event *format)
{
	FG_TRY(fg_field_create(tracefs, format, "pid", &sideband->pid));
	FG_TRY(fg_field_create(tracefs, format, "dst_root", &sideband->hierarchy));
	return fg_field_create(tracefs, format, "dst_path", &sideband->path);
}

void fg_sideband_open(struct fg_sideband *sideband, struct fg_streams *streams,
		      struct fg_tracefs *tracefs, struct fg_tasks *tasks)
{
	if (!streams->access->system_wide)
		return;
	struct tep_event *execs =
		streams->unhurried ? find(tracefs, "sched:sched_process_exec") : NULL;
	if (execs)
		add_stream(streams, execs, FG_ROLE_EXECS);
	/* A tracepoint's fields hold the host's ids, which mean nothing in a pid namespace. */
	struct tep_event *moves =
		tasks->pid_namespace ? NULL : find(tracefs, "cgroup:cgroup_attach_task");
	if (!moves)
		return;
	FG_AUTO_ERROR struct fg_error *error = find_fields(sideband, tracefs, moves);
	tasks->hears_of_moves = !error && add_stream(streams, moves, FG_ROLE_CGROUP_MOVES);
}

void fg_sideband_deinit(struct fg_sideband *sideband)
{
	fg_field_destroy(fg_steal(sideband->pid));
	fg_field_destroy(fg_steal(sideband->hierarchy));
	fg_field_destroy(fg_steal(sideband->path));
}

/* The start of a hierarchy's line among a task's cgroups, such as "cpu,cpuacct:"; or NULL. */
static char *label_of_hierarchy(const char *proc, uint64_t hierarchy)
{
	FG_AUTO_FREE char *text = fg_read_text("%s/self/cgroup", proc);
	for (char *rest = text; rest;) {
		char *label;
		if (strtoull(strsep(&rest, "\n"), &label, 10) == hierarchy && *label++ == ':')
			return fg_strndup(label, strcspn(label, ":") + 1);
	}
	return NULL;
}

/* For a task that has exited since, and of which /proc can tell nothing. NULL if it cannot. */
static char *cgroups_after_move(const struct fg_sideband *sideband, const char *proc,
				const char *before, const struct fg_perf_sample *sample)
{
	uint64_t hierarchy = 0;
	fg_field_number(sideband->hierarchy, sample->raw, sample->raw_size, &hierarchy);
	FG_AUTO_FREE char *label = label_of_hierarchy(proc, hierarchy);
	if (!label)
		return NULL;
	FG_AUTO_BUFFER struct fg_buffer moved = { 0 };
	fg_buffer_add_text(&moved, label);
	fg_field_print(sideband->path, sample->raw, sample->raw_size, &moved);
	FG_AUTO_WORDS struct fg_words lines = { 0 };
	fg_words_split(&lines, before, '\n');
	struct fg_buffer after = { 0 };
	fg_vec_each(line, &lines)
		if (**line && !fg_starts_with(*line, label))
			fg_buffer_add_item(&after, "\n", *line);
	if (!fg_ends_with(fg_buffer_text(&moved), ":/"))
		fg_buffer_add_item(&after, "\n", fg_buffer_text(&moved));
	return fg_buffer_take(&after);
}

bool fg_sideband_take(const struct fg_sideband *sideband, struct fg_tasks *tasks,
		      const struct fg_entry *entry)
{
	struct fg_perf_record record;
	if (entry->kind != FG_ENTRY_RECORD ||
	    entry->gear->lane->stream->role != FG_ROLE_CGROUP_MOVES ||
	    !fg_perf_decode(&entry->gear->attr, entry->record, entry->size, &record) ||
	    record.type != PERF_RECORD_SAMPLE)
		return false;
	uint64_t tid = 0;
	fg_field_number(sideband->pid, record.sample.raw, record.sample.raw_size, &tid);
	const struct fg_live_thread *named = fg_tasks_find(tasks, (uint32_t)tid);
	/* A whole process is moved under its leader's id, and so is the leader alone. */
	for (struct fg_live_thread *thread = named ? named->process->threads : NULL; thread;
	     thread = thread->next) {
		if (thread->died || (thread != named && tid != named->process->pid))
			continue;
		char *cgroups = fg_proc_cgroups(tasks->proc, thread->process->pid, thread->tid)
					?: cgroups_after_move(sideband, tasks->proc,
							      thread->cgroups, &record.sample);
		if (!cgroups)
			continue;
		free(thread->cgroups);
		thread->cgroups = cgroups;
		thread->cgroups_read_at = entry->time;
		fg_tasks_judge(tasks, thread, entry->time);
	}
	return true;
}
