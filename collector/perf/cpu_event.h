/*
 * One event on one CPU: opening its variants, changing between them, and reading their counters.
 * Functions that return an int return 0, or errno.
 */
#pragma once

#include "evlist.h"

/* Opens it at its pace of rest, disabled, and adds it to the evsel. */
int fg_cpu_event_open(struct fg_evlist *evlist, struct fg_evsel *evsel, struct fg_cpu_ring *ring);
/* Opens it anew, enabled, once its CPU is back from being offline. */
int fg_cpu_event_reopen(struct fg_evlist *evlist, struct fg_cpu_event *cpu_event);
/* Closes its descriptors. Its samples that are still in the ring can be read until it is freed. */
void fg_cpu_event_close(struct fg_cpu_event *cpu_event);
void fg_cpu_event_free(struct fg_cpu_event *cpu_event);

void fg_cpu_event_enable(const struct fg_evlist *evlist, struct fg_cpu_event *cpu_event, bool on);
/* Goes over to the pace that the policy wants, or the nearest it can have. False if none differs.
 */
bool fg_cpu_event_change_pace(struct fg_evlist *evlist, struct fg_cpu_event *cpu_event);

/* Brings variant->reading up to date. */
void fg_variant_read(const struct fg_evlist *evlist, struct fg_variant *variant);

/* All of its samples that are known not to have arrived. */
static inline uint64_t fg_variant_lost(const struct fg_variant *variant)
{
	return variant->reading.lost + variant->lost_by_record + variant->dropped;
}

/* An entry for one of its records, with nothing yet about the record itself. */
struct fg_entry fg_variant_entry(const struct fg_variant *variant, enum fg_tag tag, uint64_t time);
