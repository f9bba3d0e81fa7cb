/*
 * Merges the entries of all CPUs into the order of their times. A ring's records are nearly in
 * order already, so the chunks are cut into rising runs, and those are kept in a heap.
 */
#pragma once

#include "queue.h"

struct fg_run {
	const struct fg_entry *next, *end;
	struct fg_chunk *chunk;
	uint64_t number; /* of two entries with the same time, the one that came first goes first */
};

/* Borrows the queue, to which it gives chunks back. Zero the rest. */
struct fg_orderer {
	struct fg_queue *queue;
	FG_VEC(struct fg_run) heap;
	uint64_t run_count;
	struct fg_chunk *spent;
};

/* Takes over a list of chunks. */
void fg_orderer_add(struct fg_orderer *orderer, struct fg_chunk *chunks);
/* The earliest entry, if it is not after `horizon`. It is valid until the next call. */
const struct fg_entry *fg_orderer_next(struct fg_orderer *orderer, uint64_t horizon);
void fg_orderer_deinit(struct fg_orderer *orderer);
