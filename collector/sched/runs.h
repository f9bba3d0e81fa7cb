/*
 * Who has had a CPU lately, and so who kept a runnable thread from it.
 */
#pragma once

#include "../tasks/tasks.h"
#include <fgtrace/profile/sink.h>

struct fg_cpu_run {
	uint64_t start;
	uint32_t tid;
};

/*
 * Fills in the preemptors of a wait from a ring of runs, of which `newest` lasted until the wait's
 * end. If the ring does not reach back far enough, those in it stand for the rest.
 */
void fg_find_preemptors(struct fg_tasks *tasks, const struct fg_cpu_run *runs, size_t count,
			size_t newest, struct fg_wait *wait);
