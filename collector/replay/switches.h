/*
 * Makes the off-cpu event of a recording's scheduler tracepoints, where those tell enough.
 */
#pragma once

#include "../model.h"
#include "tracks.h"

/* Borrows the model. Zero the rest. It must not move. */
struct fg_switches {
	struct fg_model *model;
	const struct fg_perf_event *switching, *waking; /* NULL unless they feed the views */
	struct tep_format_field fields[5];
	bool per_task; /* the switches of other tasks are not seen */
	uint32_t row;  /* of off-cpu in the profile */
};

/* Before the window begins. What stands in the way becomes a notice. */
void fg_switches_set_up(struct fg_switches *switches, struct fg_tracks *tracks);
/* Takes any sample or switch record, and passes on those that are the scheduler's. */
void fg_switches_take(struct fg_switches *switches, const struct fg_entry *entry,
		      const struct fg_perf_record *record);
