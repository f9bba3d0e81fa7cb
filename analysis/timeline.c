#include "timeline.h"

#define MOST_SPANS 64
#define SPANS_AFTER_MERGING 40

void fg_cause_span_add(struct fg_cause_span *span, struct fg_cause_part part)
{
	if (!part.ns)
		return;
	for (struct fg_cause_part *old = span->parts; old < span->parts + span->count; old++) {
		if (old->cause != part.cause)
			continue;
		if (part.ns > old->ns)
			old->thread = part.thread;
		old->ns += part.ns;
		return;
	}
	if (span->count < FG_MOST_PARTS) {
		span->parts[span->count++] = part;
		return;
	}
	struct fg_cause_part *least = span->parts;
	fg_array_each(old, span->parts)
		if (old->ns < least->ns)
			least = old;
	if (part.ns > least->ns)
		*least = part;
}

void fg_cause_span_add_scaled(struct fg_cause_span *span, const struct fg_cause_span *other,
			      uint64_t ns, uint64_t of)
{
	/* Which of a mixture's causes lie in a piece of it is not known. */
	span->estimated |= other->estimated || (ns != of && other->count > 1);
	for (uint32_t i = 0; i < other->count; i++) {
		struct fg_cause_part part = other->parts[i];
		if (ns != of)
			part.ns = part.ns == of ? ns : fg_scale(part.ns, ns, of);
		fg_cause_span_add(span, part);
	}
}

/* Most spans have one part, so the others are neither cleared nor copied. */
static struct fg_cause_span *begin_span(struct fg_cause_span *span, uint64_t start, uint64_t end)
{
	span->start = start;
	span->end = end;
	span->count = 0;
	span->estimated = false;
	return span;
}

/* Joins neighbours that together are short beside their age, since few waits reach back so far. */
static void merge_old_spans(struct fg_timeline *timeline, unsigned coarseness)
{
	uint64_t now = fg_timeline_end(timeline);
	struct fg_cause_span *kept = timeline->items;
	for (size_t i = 1; i < timeline->len; i++) {
		const struct fg_cause_span *next = &timeline->items[i];
		if ((next->end - kept->start) >> coarseness <= (now - next->end) / 8) {
			kept->end = next->end;
			fg_cause_span_add_scaled(kept, next, 1, 1);
		} else if (++kept != next) {
			fg_cause_span_add_scaled(begin_span(kept, next->start, next->end), next, 1,
						 1);
		}
	}
	timeline->len = (size_t)(kept - timeline->items) + 1;
}

/* NULL if nothing of it is after the timeline's end. */
static struct fg_cause_span *push(struct fg_timeline *timeline, uint64_t start, uint64_t end)
{
	start = fg_max(start, fg_timeline_end(timeline));
	if (start >= end)
		return NULL;
	if (timeline->len == MOST_SPANS)
		for (unsigned coarseness = 1; timeline->len > SPANS_AFTER_MERGING; coarseness++)
			merge_old_spans(timeline, coarseness);
	fg_vec_reserve(timeline, timeline->len + 1);
	return begin_span(&timeline->items[timeline->len++], start, end);
}

void fg_timeline_add(struct fg_timeline *timeline, const struct fg_cause_span *span)
{
	struct fg_cause_span *added = push(timeline, span->start, span->end);
	if (added)
		fg_cause_span_add_scaled(added, span, added->end - added->start,
					 span->end - span->start);
}

void fg_timeline_add_one(struct fg_timeline *timeline, uint64_t start, uint64_t end, uint32_t cause,
			 uint32_t thread)
{
	struct fg_cause_span *added = push(timeline, start, end);
	if (added)
		fg_cause_span_add(
			added, (struct fg_cause_part){ added->end - added->start, cause, thread });
}

/* The last span of a full excerpt takes in all that is older. */
static struct fg_cause_span *reach_back(struct fg_excerpt *excerpt, uint64_t start, uint64_t end)
{
	if (excerpt->len < FG_EXCERPT_SPANS)
		return begin_span(&excerpt->items[excerpt->len++], start, end);
	fg_vec_last(excerpt)->start = start;
	return fg_vec_last(excerpt);
}

void fg_excerpt_add(struct fg_excerpt *excerpt, const struct fg_cause_span *span, uint64_t from,
		    uint64_t to)
{
	from = fg_max(from, span->start);
	to = fg_min(to, span->end);
	if (from < to)
		fg_cause_span_add_scaled(reach_back(excerpt, from, to), span, to - from,
					 span->end - span->start);
}

void fg_excerpt_add_timeline(struct fg_excerpt *excerpt, const struct fg_timeline *timeline,
			     uint64_t from, uint64_t to)
{
	for (size_t i = timeline->len; i-- > 0 && timeline->items[i].end > from;)
		fg_excerpt_add(excerpt, &timeline->items[i], from, to);
}

void fg_excerpt_add_one(struct fg_excerpt *excerpt, uint64_t start, uint64_t end, uint32_t cause,
			uint32_t thread)
{
	if (start < end)
		fg_cause_span_add(reach_back(excerpt, start, end),
				  (struct fg_cause_part){ end - start, cause, thread });
}
