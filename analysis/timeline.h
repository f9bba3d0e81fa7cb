/*
 * What a thread or a lock was ultimately waiting on over time, in bounded memory: the recent past
 * is exact, and older spans merge into mixtures. A zeroed timeline is empty; it owns its spans.
 */
#pragma once

#include <fgtrace/base/vec.h>

#define FG_MOST_PARTS 8
#define FG_EXCERPT_SPANS 8

struct fg_cause_part {
	uint64_t ns;
	uint32_t cause;
	uint32_t thread; /* if several had this cause, the one that had most of it */
};

/* The parts lie in the span in no known order. What they leave of it has no known cause. */
struct fg_cause_span {
	uint64_t start, end;
	uint32_t count;
	bool estimated;
	struct fg_cause_part parts[FG_MOST_PARTS];
};

/* In order, and without overlaps. */
struct fg_timeline {
	struct fg_cause_span *items;
	size_t len, cap;
};

/* A stretch of time built from its end backwards: the newest span is first. Set `len` to 0. */
struct fg_excerpt {
	size_t len;
	struct fg_cause_span items[FG_EXCERPT_SPANS];
};

/* A full span drops its smallest part. */
void fg_cause_span_add(struct fg_cause_span *span, struct fg_cause_part part);
/* Adds the parts of another span, each scaled by `ns` over `of`. */
void fg_cause_span_add_scaled(struct fg_cause_span *span, const struct fg_cause_span *other,
			      uint64_t ns, uint64_t of);

static inline uint64_t fg_timeline_end(const struct fg_timeline *timeline)
{
	return timeline->len ? fg_vec_last(timeline)->end : 0;
}

/* Both of these leave out what lies before the timeline's end. */
void fg_timeline_add(struct fg_timeline *timeline, const struct fg_cause_span *span);
void fg_timeline_add_one(struct fg_timeline *timeline, uint64_t start, uint64_t end, uint32_t cause,
			 uint32_t thread);

/* Both of these add what lies between `from` and `to`, which is before all that the excerpt has. */
void fg_excerpt_add(struct fg_excerpt *excerpt, const struct fg_cause_span *span, uint64_t from,
		    uint64_t to);
void fg_excerpt_add_timeline(struct fg_excerpt *excerpt, const struct fg_timeline *timeline,
			     uint64_t from, uint64_t to);
void fg_excerpt_add_one(struct fg_excerpt *excerpt, uint64_t start, uint64_t end, uint32_t cause,
			uint32_t thread);
