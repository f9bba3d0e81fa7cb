#include "ring.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int fg_ring_map(struct fg_ring *ring, const struct fg_host *host, int fd, size_t size)
{
	size_t page_size = (size_t)getpagesize();
	uint8_t *memory = host->map(host, fd, page_size + size);
	if (!memory)
		return errno;
	*ring = (struct fg_ring){ (void *)memory, memory + page_size, size };
	return 0;
}

void fg_ring_unmap(struct fg_ring *ring)
{
	if (ring->page)
		munmap(ring->page, (size_t)getpagesize() + ring->size);
	*ring = (struct fg_ring){ 0 };
}

void fg_ring_prefault(const struct fg_ring *ring)
{
	for (size_t at = 0; at < ring->size; at += (size_t)getpagesize())
		(void)*(const volatile uint8_t *)(ring->data + at);
}

uint64_t fg_ring_written(const struct fg_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

void fg_ring_begin(struct fg_ring *ring)
{
	ring->head = fg_ring_written(ring);
}

const struct perf_event_header *fg_ring_next(struct fg_ring *ring, void *scratch)
{
	/* The kernel writes to this cache line for every record, so it is left alone for a while.
	 */
	if (ring->tail == ring->head || ring->tail - ring->released >= ring->size / 32) {
		__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
		ring->released = ring->tail;
	}
	if (ring->tail == ring->head)
		return NULL;
	/* Sizes are multiples of 8, so a header never wraps. */
	size_t at = ring->tail & (ring->size - 1);
	const struct perf_event_header *header = (const void *)(ring->data + at);
	size_t size = header->size;
	if (!size || size % 8 || size > ring->head - ring->tail) {
		ring->tail = ring->head;
		return NULL;
	}
	ring->tail += size;
	size_t before_end = ring->size - at;
	if (size <= before_end)
		return header;
	memcpy(scratch, header, before_end);
	memcpy((char *)scratch + before_end, ring->data, size - before_end);
	return scratch;
}
