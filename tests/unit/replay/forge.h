/*
 * Makes perf.data files as perf's documentation describes them, sharing nothing with the reader.
 */
#pragma once

#include "../collector/records.h"
#include <fgtrace/base/vec.h>

/* A zeroed one is empty. The id of event N is N + 1. */
struct forge {
	FG_VEC(struct perf_event_attr) attrs;
	struct fg_buffer features[32];
	struct fg_buffer records;
};

#define SWITCH_ID 300
#define WAKING_ID 301

void forge_deinit(struct forge *forge);
/* Adds an event whose samples have ids, tasks, times, CPUs, periods and chains. */
struct perf_event_attr *forge_event(struct forge *forge, uint32_t type, uint64_t config);
void forge_host(struct forge *forge, const char *host, const char *release);
/* The formats of sched_switch and sched_waking, with the states of Linux 4.14 or of 3.10. */
void forge_scheduler(struct forge *forge, bool old);

/* Appends a record whose body is these words. */
void forge_record(struct forge *forge, uint32_t type, uint16_t misc, const uint64_t *words,
		  size_t count);
#define FORGE(forge, type, misc, ...)                                                              \
	forge_record(forge, type, misc, (uint64_t[]){ __VA_ARGS__ },                               \
		     sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))
void forge_round(struct forge *forge);
void forge_kernel_mapping(struct forge *forge, const char *path, uint64_t start, uint64_t size);
/* Replaces the records by compressed ones of that type, each with up to `piece` bytes. */
void forge_compress(struct forge *forge, uint32_t type, size_t piece);

void forge_file(const struct forge *forge, struct fg_buffer *out);
void forge_pipe(const struct forge *forge, struct fg_buffer *out);
