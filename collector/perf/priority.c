#include "priority.h"
#include <fgtrace/base/units.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* A thread that is behind is starved if it gets less than a quarter of a CPU for this long. */
#define INTERVAL (60 * FG_MS)
#define RAISED_FOR (10 * FG_SECOND)

void fg_priority_init(struct fg_priority *priority, int usual_niceness)
{
	if (pthread_getcpuclockid(pthread_self(), &priority->clock) != 0)
		return;
	priority->usual_niceness = usual_niceness;
	setpriority(PRIO_PROCESS, 0, usual_niceness);
	priority->thread = gettid();
}

static void raise_until(struct fg_priority *priority, uint64_t time)
{
	if (!priority->raised_until)
		setpriority(PRIO_PROCESS, (id_t)priority->thread, PRIO_MIN);
	priority->raised_until = fg_max(priority->raised_until, time);
}

void fg_priority_raise(struct fg_priority *priority)
{
	if (priority->thread)
		raise_until(priority, UINT64_MAX);
}

void fg_priority_review(struct fg_priority *priority, bool behind, uint64_t now)
{
	if (!priority->thread)
		return;
	if (!behind) {
		priority->behind_since = 0;
		if (priority->raised_until && now >= priority->raised_until) {
			setpriority(PRIO_PROCESS, (id_t)priority->thread, priority->usual_niceness);
			priority->raised_until = 0;
		}
		return;
	}
	uint64_t elapsed = now - priority->behind_since;
	if (priority->behind_since && elapsed < INTERVAL)
		return;
	uint64_t cpu_ns = fg_clock_ns(priority->clock);
	if (priority->behind_since && cpu_ns - priority->cpu_ns < elapsed / 4)
		raise_until(priority, now + RAISED_FOR);
	priority->behind_since = now;
	priority->cpu_ns = cpu_ns;
}
