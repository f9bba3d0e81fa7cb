/*
 * Two tracepoints that tell what perf's own task records do not, or not soon enough: a move to
 * another cgroup, and an exec while the rings are left to fill up. Both are optional.
 */
#pragma once

#include "../model.h"
#include <fgtrace/events/field.h>

/* Owns the fields of cgroup:cgroup_attach_task. A zeroed one is closed. */
struct fg_sideband {
	struct fg_field *pid, *hierarchy, *path;
};

/* Adds the streams that this host has, after those of the events. */
void fg_sideband_open(struct fg_sideband *sideband, struct fg_streams *streams,
		      struct fg_tracefs *tracefs, struct fg_tasks *tasks);
void fg_sideband_deinit(struct fg_sideband *sideband);
/* Handles the entry and returns true, if it is a record of a move. */
bool fg_sideband_take(const struct fg_sideband *sideband, struct fg_tasks *tasks,
		      const struct fg_entry *entry);
