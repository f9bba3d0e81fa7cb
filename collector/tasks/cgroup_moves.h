/*
 * Follows tasks from one cgroup to another, by the tracepoint cgroup:cgroup_attach_task.
 */
#pragma once

#include "../records/decode.h"
#include "tasks.h"
#include <fgtrace/events/field.h>

/* Owns the tracepoint's fields. A zeroed one has none. */
struct fg_cgroup_moves {
	struct fg_field *pid, *hierarchy, *path;
};

struct fg_error *fg_cgroup_moves_init(struct fg_cgroup_moves *moves, struct fg_tracefs *tracefs,
				      struct tep_event *format);
void fg_cgroup_moves_deinit(struct fg_cgroup_moves *moves);
void fg_cgroup_moves_take(const struct fg_cgroup_moves *moves, struct fg_tasks *tasks,
			  const struct fg_perf_sample *sample, uint64_t time);
