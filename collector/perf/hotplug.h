/*
 * The kernel ends the events of a CPU that goes offline, as all but one do in a suspend, and does
 * not say so. This notices a CPU's return, or its first coming, and opens its events.
 */
#pragma once

#include "reader.h"

struct fg_cpu_life {
	uint64_t incarnation; /* when its events were opened; 0 if that cannot be told */
	uint64_t watched_at;  /* nothing before this has been missed without being counted */
};

struct fg_hotplug_watch {
	FG_VEC(struct fg_cpu_life) lives; /* one for each ring; none if events follow tasks */
	uint64_t looked_at;

	/* For the notices. */
	_Atomic uint64_t returns;
	_Atomic uint64_t missed_ns; /* at most */
	_Atomic uint64_t unwatched; /* the most CPUs that have been online with no events */
	uint64_t returns_earlier;   /* the main thread's: those of the earlier segments */
};

void fg_hotplug_watch_init(struct fg_hotplug_watch *hotplug, const struct fg_evlist *evlist);
void fg_hotplug_watch_deinit(struct fg_hotplug_watch *hotplug);

/* Does nothing if it has been called lately. The events must be enabled. */
void fg_hotplug_watch_look(struct fg_hotplug_watch *hotplug, struct fg_ring_reader *reader);
