/*
 * perf.data as an input: its records take the path that a live recording's do.
 */
#pragma once

#include <fgtrace/profile/input.h>

/* For fg_reading.extra_settings. The paths are borrowed, and may be NULL. */
struct fg_replay_settings {
	const char *symfs;    /* a copy of the recorded host's files */
	const char *kallsyms; /* a copy of its /proc/kallsyms */
};

/* For fg_reading.extra. */
extern const struct fg_reader fg_perf_data_reader;
