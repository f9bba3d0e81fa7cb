/*
 * What a sample of a tracepoint or a probe says beside its stack: an amount, a value to show as the
 * top frame, and the caller of a function that has made no frame yet.
 */
#pragma once

#include "../perf/evlist.h"
#include "../unwind/unwind.h"
#include <fgtrace/events/spec.h>

/* Enough of a stack to hold the return address that a call has just pushed. */
#define FG_ENTRY_COPY 8

/* The top frames of one event so far. A zeroed one has none. */
struct fg_leaves {
	struct fg_map by_number, by_text; /* to locations */
};

void fg_leaves_deinit(struct fg_leaves *leaves);
/* The location that shows the value of the spec's leaf field. */
uint32_t fg_leaf_of(struct fg_leaves *leaves, struct fg_tasks *tasks,
		    const struct fg_stream *stream, const struct fg_perf_sample *sample);

/* What each event that the sample stands for weighs. */
uint64_t fg_amount_of(const struct fg_event_spec *spec, const struct fg_perf_sample *sample);

/* As fg_unwind_sample(), for a sample at a function's first instruction. */
struct fg_unwound fg_unwind_entry(struct fg_unwinder *unwinder, struct fg_process *process,
				  const struct fg_perf_record *record, bool copy_was_cut);
/* The same for a kprobe, on a kernel that walks its own stack by frame pointers. */
struct fg_unwound fg_unwind_kernel_entry(struct fg_unwinder *unwinder, struct fg_process *process,
					 const struct fg_perf_record *record, bool copy_was_cut);
