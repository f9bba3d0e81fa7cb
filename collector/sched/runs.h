/*
 * Who has had a CPU lately, and so who kept a runnable thread from it.
 */
#pragma once

#include "../tasks/tasks.h"
#include <fgtrace/profile/sink.h>

#define FG_KEPT_RUNS 256
/* The tid of a run that stands for switches which were not seen. */
#define FG_UNSEEN_RUNNER UINT32_MAX

/* It lasts until the next one starts. */
struct fg_cpu_run {
	uint64_t start;
	uint32_t tid;
};

/* A ring of the latest runs on one CPU. A zeroed one is empty. */
struct fg_cpu_runs {
	struct fg_cpu_run ring[FG_KEPT_RUNS];
	uint64_t count; /* of all that have been added */
};

static inline void fg_runs_add(struct fg_cpu_runs *runs, uint64_t start, uint32_t tid)
{
	runs->ring[runs->count++ % FG_KEPT_RUNS] = (struct fg_cpu_run){ start, tid };
}

/* Its start is 0 if there is none. */
static inline struct fg_cpu_run *fg_runs_newest(struct fg_cpu_runs *runs)
{
	return &runs->ring[(runs->count - 1) % FG_KEPT_RUNS];
}

/*
 * Fills in the preemptors of a wait, until whose end the newest run lasted. Time that the runs do
 * not reach back to is given to no task.
 */
void fg_find_preemptors(struct fg_tasks *tasks, const struct fg_cpu_runs *runs,
			struct fg_wait *wait);
