/*
 * --trigger: follows a total of nanoseconds, and tells when its rate over a window is high.
 */
#pragma once

#include <fgtrace/base/error.h>
#include <fgtrace/base/vec.h>

struct fg_trigger_kind {
	const char *name, *words;
	const char *pressure; /* its file in /proc/pressure; NULL for the recorded CPU time */
};

struct fg_trigger_point {
	uint64_t time, total;
};

/* Shares run from 0 to 1. */
struct fg_trigger {
	const struct fg_trigger_kind *kind;
	double limit;
	uint64_t window;

	FG_VEC(struct fg_trigger_point) points; /* the last window's, and one before it */
	/* A load that hovers round the limit is one episode, so a dip must last a window. */
	uint64_t high_until;
	bool high;
	bool answered; /* it has fired, or joined an episode, since it last rose */
	/* While it is high, and until it next is: */
	uint64_t from, until; /* from the first step that reached the limit to the last */
	double peak;
};

struct fg_triggers {
	struct fg_trigger *items;
	size_t len, cap;
};

/* Adds those of "cpu=80,io-pressure=20%/10s". */
struct fg_error *fg_triggers_parse(struct fg_triggers *triggers, const char *text);
void fg_triggers_deinit(struct fg_triggers *triggers);

/* For how long some task has been stalled on the kind's resource, since the host started. */
struct fg_error *fg_trigger_read_pressure(const struct fg_trigger_kind *kind, const char *proc,
					  uint64_t *total);
void fg_trigger_advance(struct fg_trigger *trigger, struct fg_trigger_point point);
