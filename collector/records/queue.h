/*
 * Carries records from the draining thread to the thread that owns the model. It is bounded in
 * bytes, and the draining side never waits for room.
 */
#pragma once

#include "../perf/evlist.h"
#include <pthread.h>

enum fg_entry_kind {
	FG_ENTRY_RECORD,
	FG_ENTRY_MARK, /* a reading of a gear's counters */
	FG_ENTRY_GAP,  /* records of this CPU are missing from `time` to `until` */
};

struct fg_entry {
	uint64_t time; /* on CLOCK_MONOTONIC */
	const struct fg_gear *gear;
	uint64_t period; /* the one in force */
	/*
	 * For a sample or a mark: the lane's events and lost samples so far, where they are known.
	 */
	uint64_t count, lost;
	uint64_t until;
	uint64_t
		skipped; /* samples before this one that were left out; its period has theirs too */
	uint32_t size;	 /* of the record */
	uint16_t kind;
	bool counted;	   /* `count` is known */
	bool copy_was_cut; /* the stack went on beyond its copy */
	uint64_t record[];
};

static inline const struct fg_entry *fg_entry_after(const struct fg_entry *entry)
{
	return (const void *)((const char *)entry->record + entry->size);
}

/* A run of entries. */
struct fg_chunk {
	struct fg_chunk *next;
	size_t used;
	size_t readers; /* the orderer's */
	uint64_t entries[];
};

struct fg_queue {
	/* The draining thread's own. */
	struct fg_chunk *filling, **filling_end, *current;
	bool in_reserve; /* the current chunk is for vital entries alone */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct fg_chunk *ready, **ready_end, *spare;
	size_t chunk_count, spare_count, most_chunks;
	uint64_t horizon;
	bool nudged;
};

void fg_queue_init(struct fg_queue *queue);
/* Sets the bound, up to the usual one. */
void fg_queue_bound(struct fg_queue *queue, size_t bytes);
void fg_queue_deinit(struct fg_queue *queue);

/*
 * A zeroed entry with room for a record, or NULL if the queue is full. Vital ones have room of
 * their own, since every later sample depends on the mappings and names that they bring.
 */
struct fg_entry *fg_queue_add(struct fg_queue *queue, size_t record_size, bool vital);
/* Hands over what was added, and promises nothing earlier than `horizon` from now on. */
void fg_queue_publish(struct fg_queue *queue, uint64_t horizon, bool nudge);
/* Whether the reader has yet to take something that was handed over. */
bool fg_queue_is_unread(struct fg_queue *queue);

/* Waits for chunks, a nudge or a time. The caller releases each of the list. */
struct fg_chunk *fg_queue_take(struct fg_queue *queue, uint64_t deadline, uint64_t *horizon);
/* Frees the chunks that were kept for reuse. */
void fg_queue_trim(struct fg_queue *queue);
void fg_queue_release(struct fg_queue *queue, struct fg_chunk *chunk);
