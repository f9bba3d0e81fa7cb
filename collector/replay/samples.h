/*
 * Hands a recording's samples to the model in the form that a live recording gives them.
 */
#pragma once

#include "switches.h"

/* Borrows the first three members, and owns the rest, which is zero at first. */
struct fg_samples {
	struct fg_model *model;
	struct fg_tracks *tracks;
	struct fg_switches *switches;

	struct fg_map waiting; /* by thread: copies of samples whose user frames are yet to come */
	size_t waiting_bytes;
	struct fg_strings cgroup_paths;
	struct fg_map cgroup_of_id;
	uint64_t not_unwound; /* samples with a copy of a stack that fgtrace cannot walk */
};

void fg_samples_deinit(struct fg_samples *samples);
/* `record` is the entry's, decoded. */
void fg_samples_take(struct fg_samples *samples, const struct fg_entry *entry,
		     const struct fg_perf_record *record);
/* Takes a record of deferred user frames; any other tells that the thread's will not come. */
void fg_samples_complete(struct fg_samples *samples, const struct fg_perf_record *record);
/* Passes on all that still wait. */
void fg_samples_release(struct fg_samples *samples);
void fg_samples_add_cgroup(struct fg_samples *samples, uint64_t id, const char *path);
