/*
 * Programs that choose the samples of a counted event, and write them. Each runs at every
 * occurrence, so an unwanted task pays for no stack, and the count is exactly that of the wanted
 * ones.
 */
#pragma once

#include "walk.bpf.h"

/* The output's pace on this CPU; NULL outside the window. */
static __always_inline struct fg_bpf_pace *pace_of(__u32 output)
{
	__u32 slot = slot_of(output);
	return settings.start && !settings.end ? bpf_map_lookup_elem(&paces, &slot) : NULL;
}

static __always_inline int is_due(struct fg_bpf_pace *pace, __u64 count)
{
	__u64 period = pace->period;
	if (period != pace->last_period) {
		pace->next = pace->last_period ? count : period;
		pace->last_period = period;
	}
	if (count < pace->next)
		return 0;
	pace->next = count + period;
	return 1;
}

/*
 * On a tracepoint, 0 would silence it for every perf user of the host. So this always returns 1,
 * sits on an event that takes no samples, and writes the wanted ones itself.
 */
SEC("tracepoint")
int fg_tracepoint(void *context)
{
	if (is_current_dropped())
		return 1;
	__u32 output = (__u32)bpf_get_attach_cookie(context);
	struct fg_bpf_pace *pace = pace_of(output);
	if (!pace)
		return 1;
	__u64 count = ++pace->count;
	if (is_due(pace, count)) {
		/* The count takes the place of the common fields, so the others keep theirs. */
		__u64 record[FG_BPF_RECORD_SIZE / sizeof(count)] = { count };
		bpf_probe_read_kernel(record + 1, sizeof(record) - sizeof(count),
				      (const char *)context + sizeof(count));
		send_sample(context, output, record, sizeof(record));
	}
	return 1;
}

/* This one stays on its CPU, but another caller may preempt it there. */
SEC("uprobe")
int fg_uprobe(void *context)
{
	__u32 output = (__u32)bpf_get_attach_cookie(context);
	struct fg_bpf_pace *pace = pace_of(output);
	if (!pace)
		return 0;
	__sync_fetch_and_add(&pace->calls, 1);
	if (is_current_dropped())
		return 0;
	__sync_fetch_and_add(&pace->count, 1);
	__u64 count = pace->count;
	if (is_due(pace, count))
		send_sample(context, output, &count, sizeof(count));
	return 0;
}

static __always_inline void count_software_event(void *context, __u32 output)
{
	struct fg_bpf_pace *pace = is_current_dropped() ? NULL : pace_of(output);
	if (!pace)
		return;
	__u64 count = ++pace->count;
	if (is_due(pace, count))
		send_sample(context, output, &count, sizeof(count));
}

/* It sits on a software event with a period of 1, which returning 0 keeps from taking samples. */
SEC("perf_event")
int fg_software(void *context)
{
	count_software_event(context, (__u32)bpf_get_attach_cookie(context));
	return 0;
}
