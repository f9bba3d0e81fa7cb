#include "cpu_limit.h"

#define REVIEW_INTERVAL (200 * FG_MS)
#define EASE_AFTER FG_SECOND
/* Parts of the queue. Reading a large symbol table makes a backlog too, which passes by itself. */
#define LARGE_BACKLOG 0.7
#define BACKLOG_PER_LEVEL 0.08
#define SMALL_BACKLOG 0.1

static void change_level(struct fg_cpu_limit *limit, uint64_t now, unsigned level)
{
	if (level == limit->level)
		return;
	limit->level = level;
	limit->changed_at = now;
	limit->backlog_at_change = limit->backlog;
}

void fg_cpu_limit_review(struct fg_cpu_limit *limit, uint64_t now, uint64_t cpu_ns)
{
	if (limit->share <= 0 || now - limit->looked_at < REVIEW_INTERVAL)
		return;
	double full = limit->share * FG_BURST;
	double gain =
		limit->share * (double)(now - limit->looked_at) - (double)(cpu_ns - limit->cpu_ns);
	double credit = limit->looked_at ? limit->credit + gain : full;
	/* One dear moment, such as the reading of a large symbol table, is not paid off for ever.
	 */
	limit->credit = credit > full ? full : credit < -full ? -full : credit;
	limit->looked_at = now;
	limit->cpu_ns = cpu_ns;

	if (credit < 0 && gain < 0) {
		change_level(limit, now, limit->level + (limit->level < FG_HIGHEST_LEVEL));
		limit->is_for_backlog = false;
	} else if (credit > full * 3 / 4 && now - limit->changed_at >= EASE_AFTER &&
		   limit->backlog < SMALL_BACKLOG) {
		change_level(limit, now, limit->level - (limit->level > 0));
	}
	limit->in_debt = credit < 0 && limit->level > 1;
	/* Each segment of a long recording has its own notices. */
	if (!limit->is_for_backlog)
		limit->highest_level = (unsigned)fg_max(limit->highest_level, limit->level);
}

void fg_cpu_limit_heed_backlog(struct fg_cpu_limit *limit, uint64_t now, double backlog)
{
	limit->backlog = backlog;
	if (backlog < limit->backlog_at_change)
		limit->backlog_at_change = backlog;
	double next_step = limit->backlog_at_change + BACKLOG_PER_LEVEL;
	next_step = next_step > LARGE_BACKLOG ? next_step : LARGE_BACKLOG;
	if (backlog >= next_step) {
		unsigned steps = 1 + (unsigned)((backlog - next_step) / BACKLOG_PER_LEVEL);
		change_level(limit, now, (unsigned)fg_min(limit->level + steps, FG_HIGHEST_LEVEL));
		limit->is_for_backlog = true;
	} else if (limit->is_for_backlog && backlog < SMALL_BACKLOG) {
		/* At once: a burst of one event must not cost the others seconds of samples. */
		change_level(limit, now, 0);
	}
	if (limit->level && limit->is_for_backlog)
		limit->fell_behind = true;
}

uint32_t fg_cpu_limit_slowdown(const struct fg_cpu_limit *limit, double most)
{
	static const uint32_t slowdowns[FG_HIGHEST_LEVEL + 1] = { 1, 5, 17, 67, 257 };
	size_t level = fg_max(limit->level, limit->least_level);
	while (level && slowdowns[level] > most)
		level--;
	return slowdowns[level];
}
