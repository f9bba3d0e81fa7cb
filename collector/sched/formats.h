/*
 * The layouts of the scheduler's tracepoints, and the meaning of prev_state, on one kernel.
 */
#pragma once

#include <fgtrace/base/map.h>
#include <fgtrace/events/tracefs.h>
#include <fgtrace/profile/sink.h>

/* Borrows the events from the tracefs that found them. */
struct fg_sched_formats {
	struct tep_event *switching, *waking;
	struct tep_format_field *prev_pid, *prev_state, *next_pid, *woken_pid, *flags;
	char letters[32]; /* of each bit of prev_state; used where there is no `switching` */
	struct fg_map state_of_value;
};

struct fg_switch_fields {
	uint32_t prev_pid, next_pid; /* in the host's pid namespace */
	enum fg_state state;	     /* FG_STATE_UNKNOWN if the task is dead */
};

enum fg_waking_context {
	FG_IN_TASK, /* or the source cannot tell, and the stack must */
	FG_IN_SOFT_INTERRUPT,
	FG_IN_HARD_INTERRUPT,
};

struct fg_waking_fields {
	uint32_t pid;
	enum fg_waking_context context;
};

struct fg_error *fg_sched_formats_init(struct fg_sched_formats *formats,
				       struct fg_tracefs *tracefs);
void fg_sched_formats_deinit(struct fg_sched_formats *formats);

/* These return false if the raw data is too short, or the kernel lacks the tracepoint. */
bool fg_sched_read_switch(struct fg_sched_formats *formats, const void *raw, size_t size,
			  struct fg_switch_fields *fields);
bool fg_sched_read_waking(const struct fg_sched_formats *formats, const void *raw, size_t size,
			  struct fg_waking_fields *fields);
