/*
 * The events of a perf.data file as the model and the profile know events: their names, their units
 * and what a sample of each weighs.
 */
#pragma once

#include "../records/entry.h"
#include "contents.h"
#include <fgtrace/profile/profile.h>

struct fg_track {
	struct fg_event_desc desc; /* its `event` holds once `name` is set */
	const struct fg_perf_event *event;
	const char *name;      /* in the profile; NULL until it has a row there */
	uint64_t fixed_weight; /* 0 if each sample has its own */
	uint64_t samples, throttles;
	uint64_t lost_in_ring, lost_by_count; /* the two ways in which perf tells of loss */
};

/* Borrows the contents and the profile, and owns the tracks. Zero the rest. It must not move. */
struct fg_tracks {
	const struct fg_contents *contents;
	struct fg_profile *profile;
	FG_VEC(struct fg_track *) all;
	struct fg_map last_count; /* of each counter that samples read */
};

void fg_tracks_deinit(struct fg_tracks *tracks);
struct fg_track *fg_track_of(struct fg_tracks *tracks, const struct fg_perf_event *event);
/* Gives the event its row in the profile, unless it has one. */
void fg_track_name(struct fg_tracks *tracks, struct fg_track *track);
/* Adds a row for an event of the catalogue's. */
uint32_t fg_tracks_add_row(struct fg_profile *profile, const struct fg_event_type *type,
			   const char *name);

/* How far a counter has moved since its last sample. */
uint64_t fg_tracks_advance(struct fg_tracks *tracks, const struct fg_perf_event *event, uint64_t id,
			   uint32_t tid, uint64_t count);

static inline struct fg_track *fg_track_of_entry(const struct fg_entry *entry)
{
	return fg_container_of(entry->desc, struct fg_track, desc);
}

/* One that only brings the records of tasks. */
static inline bool fg_perf_event_is_dummy(const struct fg_perf_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}
