#include "order.h"

static bool comes_first(const struct fg_run *a, const struct fg_run *b)
{
	if (a->next->time != b->next->time)
		return a->next->time < b->next->time;
	return a->number < b->number;
}

static void push_run(struct fg_orderer *orderer, struct fg_run run)
{
	run.number = orderer->run_count++;
	run.chunk->readers++;
	fg_vec_push(&orderer->heap, run);
	struct fg_run *heap = orderer->heap.items;
	size_t at = orderer->heap.len - 1;
	for (; at && comes_first(&run, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = run;
}

static void sink_top(struct fg_orderer *orderer)
{
	struct fg_run *heap = orderer->heap.items;
	struct fg_run run = heap[0];
	size_t at = 0;
	for (size_t child = 1; child < orderer->heap.len; at = child, child = at * 2 + 1) {
		if (child + 1 < orderer->heap.len && comes_first(&heap[child + 1], &heap[child]))
			child++;
		if (!comes_first(&heap[child], &run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

void fg_orderer_add(struct fg_orderer *orderer, struct fg_chunk *chunks)
{
	for (struct fg_chunk *chunk = chunks; chunk; chunk = chunk->next) {
		const struct fg_entry *start = (const void *)chunk->entries;
		const struct fg_entry *end = (const void *)((char *)chunk->entries + chunk->used);
		for (const struct fg_entry *entry = start; entry != end;) {
			const struct fg_entry *after = fg_entry_after(entry);
			if (after == end || after->time < entry->time) {
				push_run(orderer, (struct fg_run){ start, after, chunk });
				start = after;
			}
			entry = after;
		}
	}
}

const struct fg_entry *fg_orderer_next(struct fg_orderer *orderer, uint64_t horizon)
{
	if (orderer->spent)
		fg_queue_release(orderer->queue, fg_steal(orderer->spent));
	struct fg_run *top = orderer->heap.items;
	if (!orderer->heap.len || top->next->time > horizon)
		return NULL;
	const struct fg_entry *entry = top->next;
	top->next = fg_entry_after(entry);
	if (top->next == top->end) {
		if (!--top->chunk->readers)
			orderer->spent = top->chunk;
		*top = top[--orderer->heap.len];
	}
	if (orderer->heap.len)
		sink_top(orderer);
	return entry;
}

void fg_orderer_deinit(struct fg_orderer *orderer)
{
	while (fg_orderer_next(orderer, UINT64_MAX))
		continue;
	fg_vec_deinit(&orderer->heap);
}
