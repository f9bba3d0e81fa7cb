#include <fgtrace/profile/counter.h>

bool fg_counter_is_level(enum fg_counter_kind kind)
{
	return kind == FG_COUNTER_MEMORY_TOTAL || kind == FG_COUNTER_MEMORY_AVAILABLE ||
	       kind == FG_COUNTER_QUOTA || kind == FG_COUNTER_MEMORY_LIMIT ||
	       kind == FG_COUNTER_AFFINITY || kind == FG_COUNTER_MUTEX_OWNER;
}

bool fg_counter_clip(struct fg_counter *counter, uint64_t from, uint64_t to)
{
	if (counter->from >= to || counter->to <= from)
		return false;
	uint64_t length = fg_sub_capped(counter->to, counter->from);
	counter->from = fg_max(counter->from, from);
	counter->to = fg_min(counter->to, to);
	if (length && !fg_counter_is_level(counter->kind)) {
		/* What is cut off is rounded down, so a lone event is not lost. */
		uint64_t outside = length - fg_sub_capped(counter->to, counter->from);
		counter->value -= fg_scale(counter->value, outside, length);
	}
	return true;
}
