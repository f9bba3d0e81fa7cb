/*
 * Says, as a recording goes on, what has been lost, thinned or cut.
 */
#pragma once

#include "../model.h"
#include "../perf/drain.h"

/* What this process's privileges and namespace hide. */
void fg_note_access(struct fg_profile *profile, const struct fg_access *access);
/* Brings the notices and each event's count of lost samples up to date. */
void fg_note_progress(struct fg_profile *profile, const struct fg_drain *drain,
		      struct fg_model *model);
/* The time in an unknown state, with its likely causes and a remedy or NULL; and odd records. */
void fg_note_scheduler(struct fg_profile *profile, const struct fg_scheduler *scheduler,
		       const char *causes, const char *remedy);
/* Starts the quantities again for a new segment, so that those of all segments add up. */
void fg_note_afresh(struct fg_drain *drain);
/* For --strict: an error if the recording had to step down on the way. */
struct fg_error *fg_step_down_error(const struct fg_profile *profile);
