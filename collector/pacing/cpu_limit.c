#include "cpu_limit.h"

#define REVIEW_INTERVAL (200 * FG_MS)
#define EASE_AFTER FG_SECOND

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

	unsigned level = limit->level;
	if (credit < 0 && gain < 0)
		level += level < FG_HIGHEST_LEVEL;
	else if (credit > full * 3 / 4 && now - limit->changed_at >= EASE_AFTER)
		level -= level > 0;
	if (level != limit->level)
		limit->changed_at = now;
	limit->level = level;
	limit->in_debt = credit < 0 && level > 1;
	limit->highest_level = (unsigned)fg_max(limit->highest_level, level);
}

uint32_t fg_cpu_limit_slowdown(const struct fg_cpu_limit *limit, double most)
{
	static const uint32_t slowdowns[FG_HIGHEST_LEVEL + 1] = { 1, 5, 17, 67, 257 };
	size_t level = fg_max(limit->level, limit->least_level);
	while (level && slowdowns[level] > most)
		level--;
	return slowdowns[level];
}
