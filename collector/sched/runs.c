#include "runs.h"
#include <xxhash.h>

/* A wait keeps one place for the time whose runner is not known. */
#define MOST_NAMED (FG_MOST_PREEMPTORS - 1)

/* Walks back through the runs that overlap the runnable part of a wait. */
struct overlap {
	const struct fg_cpu_runs *runs;
	uint64_t from, until; /* what is left to be walked */
	uint64_t taken;
	uint32_t tid; /* of the run that it stands at */
	uint64_t ns;  /* that run's share of the wait */
};

static bool step_back(struct overlap *at)
{
	if (at->until <= at->from || at->taken == fg_min(at->runs->count, FG_KEPT_RUNS))
		return false;
	const struct fg_cpu_run *run =
		&at->runs->ring[(at->runs->count - ++at->taken) % FG_KEPT_RUNS];
	at->tid = run->tid;
	at->ns = fg_sub_capped(at->until, fg_max(run->start, at->from));
	at->until -= at->ns;
	return true;
}

struct shares {
	size_t count;
	struct {
		uint32_t tid;
		uint64_t ns;
	} items[MOST_NAMED];
};

/* False if there is no room for another thread. */
static bool add_share(struct shares *shares, uint32_t tid, uint64_t ns)
{
	if (!ns || tid == FG_UNSEEN_RUNNER)
		return true;
	size_t at = 0;
	while (at < shares->count && shares->items[at].tid != tid)
		at++;
	if (at == MOST_NAMED)
		return false;
	shares->count += at == shares->count;
	shares->items[at].tid = tid;
	shares->items[at].ns += ns;
	return true;
}

/*
 * For more threads than a wait can hold. The time is cut into equal parts, and each goes to the
 * thread that ran at one moment in it. That moment is random, so no thread is favoured.
 */
static struct shares sample_shares(struct overlap at, uint64_t covered)
{
	struct shares shares = { 0 };
	uint64_t part = covered / MOST_NAMED;
	uint64_t end = at.until;
	uint64_t moment = fg_scale(part, XXH3_64bits(&end, sizeof(end)), UINT64_MAX);
	for (unsigned taken = 0; step_back(&at);)
		for (; taken < MOST_NAMED && moment < end - at.until; moment += part) {
			uint64_t rounding = taken++ ? 0 : covered % MOST_NAMED;
			add_share(&shares, at.tid, part + rounding);
		}
	return shares;
}

void fg_find_preemptors(struct fg_tasks *tasks, const struct fg_cpu_runs *runs,
			struct fg_wait *wait)
{
	const struct overlap whole = { .runs = runs, .from = wait->wake, .until = wait->end };
	struct overlap at = whole;
	struct shares shares = { 0 };
	bool fits = true;
	while (step_back(&at))
		fits = fits && add_share(&shares, at.tid, at.ns);
	if (!fits) {
		shares = sample_shares(whole, wait->end - at.until);
		wait->flags |= FG_WAIT_SAMPLED;
	}
	wait->preemptor_count = 0;
	for (size_t i = 0; i < shares.count; i++) {
		uint32_t tid = shares.items[i].tid;
		struct fg_live_thread *thread =
			tid ? fg_tasks_find(tasks, tid) : fg_tasks_get(tasks, 0, 0, wait->end);
		if (thread)
			wait->preemptors[wait->preemptor_count++] =
				(struct fg_preemptor){ fg_tasks_row(tasks, thread),
						       shares.items[i].ns };
	}
}
