/*
 * One CPU's ring, into which the kernel writes the records of every event on that CPU.
 */
#pragma once

#include <fgtrace/base/memory.h>
#include <fgtrace/collector/host.h>

#define FG_LARGEST_RECORD 65536

/* Owns its mapping, but not the descriptor. A zeroed one is not mapped. */
struct fg_ring {
	struct perf_event_mmap_page *page;
	const uint8_t *data;
	size_t size;
	uint64_t head, tail; /* the end of what may be read now, and the next record */
	uint64_t released;   /* the kernel has its room back up to here */
};

/* The size is a power of two, and at least a page. Returns 0, or errno. */
int fg_ring_map(struct fg_ring *ring, const struct fg_host *host, int fd, size_t size);
void fg_ring_unmap(struct fg_ring *ring);
/* Takes now the page faults that reading it for the first time would take. */
void fg_ring_prefault(const struct fg_ring *ring);

/* How much the kernel has written since the beginning. */
uint64_t fg_ring_written(const struct fg_ring *ring);
/* Takes in what has been written so far, for fg_ring_next(). */
void fg_ring_begin(struct fg_ring *ring);
/*
 * Returns the next record, or NULL; the room of earlier ones goes back to the kernel. One that
 * wraps around the ring's end is put together in `scratch`, which must hold the largest.
 */
const struct perf_event_header *fg_ring_next(struct fg_ring *ring, void *scratch);
