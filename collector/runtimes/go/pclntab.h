/*
 * The table of functions that Go's runtime keeps for itself, which stripping leaves alone. It has
 * had its present outline since Go 1.16. It borrows the file.
 */
#pragma once

#include "../../symbols/elf_file.h"
#include "../../symbols/spans.h"

struct fg_go_function {
	uint64_t address;
	uint32_t record; /* where its description is, counted from `records` */
};

struct fg_go_table {
	const struct fg_elf *elf;
	uint64_t names, records, values; /* file offsets */
	uint8_t field_size;
	uint8_t instruction_size;		 /* the unit of distances in `values` */
	uint8_t flags_at;			 /* in a function's description */
	FG_VEC(struct fg_go_function) functions; /* the last only marks the end */
};

/* What the table says of an instruction. */
struct fg_go_frame {
	uint32_t size;	/* how far the function has lowered sp since its entry */
	bool writes_sp; /* the function may be on another stack; Go 1.16 does not tell */
};

/* These four are operations of struct fg_runtime_ops, on the table and its functions. */
void *fg_go_table_load(const struct fg_elf *elf);
void fg_go_table_destroy(void *go_table);
const void *fg_go_table_find(const void *go_table, uint64_t address, struct fg_span *span);
char *fg_go_table_name(const void *go_table, const void *go_function);

bool fg_go_table_frame(const struct fg_go_table *table, uint64_t address,
		       struct fg_go_frame *frame);
