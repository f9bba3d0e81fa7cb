/*
 * The directory that `fgtrace watch` writes: which of its files are segments, and what time each
 * covers, from their names alone.
 *
 * A segment keeps its name from its first frame on. The writer may delete the oldest at any moment,
 * and the newest is unfinished while it runs.
 */
#pragma once

#include <fgtrace/base/error.h>
#include <fgtrace/base/vec.h>

/* The file that the writer locks. It stays when the writer ends. */
#define FG_WATCH_LOCK "watch.lock"

/* Times are in nanoseconds since the epoch. The segment holds nothing outside them. */
struct fg_segment {
	char *path;
	uint64_t number;
	uint64_t start; /* rounded down to a millisecond */
	uint64_t end;	/* the next one's start, rounded up; UINT64_MAX if there is no telling */
};

/* In the order in which they were written. Owns the paths. A zeroed one is empty. */
struct fg_segments {
	struct fg_segment *items;
	size_t len, cap;
};

/* Whether it is a directory that has segments, or a lock and no other recording. */
bool fg_is_watch_directory(const char *path);
struct fg_error *fg_segments_list(const char *directory, struct fg_segments *segments);
void fg_segments_deinit(struct fg_segments *segments);

static inline bool fg_segment_overlaps(const struct fg_segment *segment, uint64_t from, uint64_t to)
{
	return segment->start <= to && segment->end >= from;
}

/* Whether it is a plain file that begins as a recording does, or that a power cut left empty. */
bool fg_segment_is_genuine(const struct fg_segment *segment);

/* "segment-000042-20260131T031200.250Z.fgt". The caller frees it. */
char *fg_segment_name(uint64_t number, uint64_t start);
