#include "runs.h"

static void add_share(struct fg_wait *wait, uint32_t task, uint64_t ns, uint64_t *sum)
{
	uint32_t at = 0;
	while (at < wait->preemptor_count && wait->preemptors[at].task != task)
		at++;
	if (at == FG_MOST_PREEMPTORS)
		return;
	if (at == wait->preemptor_count)
		wait->preemptors[wait->preemptor_count++] = (struct fg_preemptor){ task };
	wait->preemptors[at].ns += ns;
	*sum += ns;
}

void fg_find_preemptors(struct fg_tasks *tasks, const struct fg_cpu_run *runs, size_t count,
			size_t newest, struct fg_wait *wait)
{
	uint64_t sum = 0;
	uint64_t until = wait->end;
	wait->preemptor_count = 0;
	for (size_t back = 0; back < count && until > wait->wake; back++) {
		const struct fg_cpu_run *run = &runs[(newest + count - back) % count];
		if (!run->start)
			break;
		uint64_t from = fg_min(fg_max(run->start, wait->wake), until);
		struct fg_live_thread *thread = run->tid ? fg_tasks_find(tasks, run->tid)
							 : fg_tasks_get(tasks, 0, 0, until);
		if (thread && from < until)
			add_share(wait, fg_tasks_row(tasks, thread), until - from, &sum);
		until = from;
	}
	uint64_t runnable = wait->end - wait->wake;
	if (sum && sum < runnable - runnable / 10)
		wait->flags |= FG_WAIT_SAMPLED;
	for (uint32_t i = 0; i < wait->preemptor_count; i++)
		wait->preemptors[i].ns = fg_scale(wait->preemptors[i].ns, runnable, sum);
}
