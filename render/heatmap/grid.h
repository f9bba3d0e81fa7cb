/*
 * Weight in equal bins of time, which widen as the time covered grows. A grid owns its bins.
 */
#pragma once

#include <fgtrace/base/vec.h>

#define FG_HEAT_ROWS 50
#define FG_HEAT_MOST_COLUMNS 360

struct fg_heat_bins {
	uint64_t *items;
	size_t len, cap;
};

struct fg_heat_grid {
	uint64_t origin; /* where bin 0 starts */
	uint64_t last;	 /* the latest moment that is covered */
	uint64_t bin_ns;
	FG_VEC(struct fg_heat_bins) layers; /* each only as long as its last weight needs */
};

void fg_heat_grid_init(struct fg_heat_grid *grid, uint64_t origin);
void fg_heat_grid_deinit(struct fg_heat_grid *grid);
/* Makes room for both moments. */
void fg_heat_grid_cover(struct fg_heat_grid *grid, uint64_t first, uint64_t last);
/* Spreads a weight evenly from `from` up to `to`, which may be the same. None of it is lost. */
void fg_heat_grid_add(struct fg_heat_grid *grid, size_t layer, uint64_t from, uint64_t to,
		      uint64_t weight);

static inline size_t fg_heat_grid_bin(const struct fg_heat_grid *grid, uint64_t time)
{
	return (time - grid->origin) / grid->bin_ns;
}
