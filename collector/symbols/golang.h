/*
 * The table of functions that Go's runtime keeps for itself, which stripping leaves alone. It has
 * had its present outline since Go 1.16. It borrows the file; a zeroed one is empty.
 */
#pragma once

#include "elf_file.h"
#include "spans.h"
#include <fgtrace/collector/symbols.h>

struct fg_go_function {
	uint64_t address;
	uint32_t record; /* where its description is, counted from `records` */
	uint32_t text;	 /* its name in the profile, once that is known */
};

struct fg_go_table {
	const struct fg_elf *elf;
	uint64_t names, records, values; /* file offsets */
	uint8_t field_size;
	uint8_t instruction_size;		 /* the unit of distances in `values` */
	uint8_t flags_at;			 /* in a function's description */
	FG_VEC(struct fg_go_function) functions; /* the last only marks the end */
};

/* Leaves the table empty if the file has none. */
void fg_go_table_load(struct fg_go_table *table, const struct fg_elf *elf);
void fg_go_table_deinit(struct fg_go_table *table);

struct fg_go_function *fg_go_table_find(const struct fg_go_table *table, uint64_t address,
					struct fg_span *span);
/* The caller frees it. NULL if it cannot be read. */
char *fg_go_table_name(const struct fg_go_table *table, const struct fg_go_function *function);
bool fg_go_table_frame(const struct fg_go_table *table, uint64_t address,
		       struct fg_go_frame *frame);
