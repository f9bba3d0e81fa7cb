/*
 * The host's counters, summed over a window. A zeroed one is empty; it owns its table.
 */
#pragma once

#include <fgtrace/profile/sink.h>

/* One CPU, disk, network namespace or cgroup; or with no name, the host. */
struct fg_subject {
	uint32_t name;				/* text */
	uint64_t values[FG_COUNTER_KIND_COUNT]; /* amounts are summed; a level is its latest */
};

struct fg_vitals {
	uint64_t totals[FG_COUNTER_KIND_COUNT]; /* over all subjects */
	bool has[FG_COUNTER_KIND_COUNT];
	FG_VEC(struct fg_subject) subjects;
	struct fg_map rows; /* a name to its place in `subjects`, plus 1 */
};

void fg_vitals_add(struct fg_vitals *vitals, const struct fg_counter *counter);
void fg_vitals_deinit(struct fg_vitals *vitals);
/* The subject with the most of something; NULL if none has any. */
const struct fg_subject *fg_vitals_most(const struct fg_vitals *vitals, enum fg_counter_kind kind);

/* Of `totals`, or of one CPU's `values`. Time that was stolen is neither busy nor idle. */
uint64_t fg_cpu_busy(const uint64_t *values);
uint64_t fg_cpu_idle(const uint64_t *values);
uint64_t fg_cpu_all(const uint64_t *values);
