#include "cpu_limit.h"

#define REVIEW_INTERVAL (200 * FG_MS)
#define EASE_AFTER FG_SECOND

bool fg_governor_is_due(const struct fg_governor *governor, uint64_t now)
{
	return governor->share > 0 && now - governor->looked_at >= REVIEW_INTERVAL;
}

void fg_governor_review(struct fg_governor *governor, uint64_t now, uint64_t cpu_ns)
{
	double full = governor->share * FG_BURST;
	double gain = governor->share * (double)(now - governor->looked_at) -
		      (double)(cpu_ns - governor->cpu_ns);
	double credit = governor->looked_at ? governor->credit + gain : full;
	/* One dear moment, such as the reading of a large symbol table, is not paid off for ever.
	 */
	governor->credit = credit > full ? full : credit < -full ? -full : credit;
	governor->looked_at = now;
	governor->cpu_ns = cpu_ns;

	unsigned level = governor->level;
	if (credit < 0 && gain < 0)
		level += level < FG_MOST_THRIFT;
	else if (credit > full * 3 / 4 && now - governor->changed_at >= EASE_AFTER)
		level -= level > 0;
	if (level != governor->level)
		governor->changed_at = now;
	governor->level = level;
	governor->in_debt = credit < 0 && level > 1;
	governor->highest_level = (unsigned)fg_max(governor->highest_level, level);
}

uint32_t fg_governor_slowdown(const struct fg_governor *governor, double most)
{
	static const uint32_t slowdowns[FG_MOST_THRIFT + 1] = { 1, 5, 17, 67, 257 };
	size_t level = fg_max(governor->level, governor->least_level);
	while (level && slowdowns[level] > most)
		level--;
	return slowdowns[level];
}
