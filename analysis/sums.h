/*
 * Hash tables used as sums by key.
 */
#pragma once

#include <fgtrace/base/map.h>

static inline void fg_add_to(struct fg_map *sums, uint64_t key, uint64_t ns)
{
	fg_map_put(sums, key, fg_add_capped(fg_map_get(sums, key), ns));
}

/* The key with the greatest sum, the lowest of equals; 0 if there is none. */
static inline uint32_t fg_greatest(const struct fg_map *sums)
{
	struct fg_map_slot best = { 0 };
	fg_map_each(slot, sums)
		if (slot->value > best.value || (slot->value == best.value && slot->key < best.key))
			best = *slot;
	return (uint32_t)best.key;
}
