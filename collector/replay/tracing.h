/*
 * The formats of tracepoints that a perf.data file carries: their names, and the layouts of the
 * scheduler's. It owns all that it holds, and a zeroed one is empty.
 */
#pragma once

#include <fgtrace/base/cursor.h>
#include <fgtrace/base/map.h>
#include <fgtrace/base/strings.h>

struct fg_tracing {
	struct fg_strings texts;
	struct fg_map name_of_id, format_of_id; /* only the scheduler's formats are kept */
};

struct fg_field_place {
	uint16_t offset, size; /* the size is 0 if there is no such number */
};

void fg_tracing_deinit(struct fg_tracing *tracing);
/* Takes what it can of perf's tracing data. */
void fg_tracing_read(struct fg_tracing *tracing, struct fg_cursor data);
void fg_tracing_add_name(struct fg_tracing *tracing, uint64_t id, const char *name);

/* These two give "" if the recording does not say. */
const char *fg_tracing_name(const struct fg_tracing *tracing, uint64_t id);
const char *fg_tracing_format(const struct fg_tracing *tracing, uint64_t id);

struct fg_field_place fg_tracing_field(const char *format, const char *name);
/* Sets letters[N] to the letter that sched_switch prints for bit N of a task's state. */
void fg_tracing_state_letters(const char *format, char *letters, size_t count);
