/*
 * The functions of an outline, each with its weights summed over all stacks. A table owns its rows,
 * and borrows their names from the graph. A zeroed one is empty.
 */
#pragma once

#include "outline.h"

enum fg_table_order {
	FG_TABLE_BY_SELF,
	FG_TABLE_BY_TOTAL,
	FG_TABLE_BY_NAME,
	FG_TABLE_ORDERS,
};

struct fg_table_row {
	const char *name;
	uint64_t self;
	uint64_t total; /* a stack counts once, however often the function is in it */
};

struct fg_table {
	FG_VEC(struct fg_table_row) rows;
};

/* The outline is not reversed. `wanted` is by name, or NULL for all. */
void fg_table_init(struct fg_table *table, const struct fg_outline *outline, const bool *wanted,
		   enum fg_table_order order);
void fg_table_deinit(struct fg_table *table);
