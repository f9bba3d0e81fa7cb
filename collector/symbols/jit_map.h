/*
 * One perf-PID.map file, followed as it grows or is rewritten. It owns the open file, and keeps
 * only where each name is. A zeroed one is empty.
 */
#pragma once

#include "foreign.h"
#include <fgtrace/base/vec.h>

struct fg_jit_entry {
	uint64_t start;
	uint64_t size : 28;
	uint64_t line : 36; /* its offset in the file */
};

struct fg_jit_map {
	struct fg_foreign file;
	uint64_t consumed, hash; /* how far it has been read, and a sample of that part */
	bool in_line;		 /* reading goes on in the middle of a line, which is of no use */
	bool cut;		 /* entries were left out, since there are too many */
	FG_VEC(struct fg_jit_entry) entries; /* in the file's order */
};

/* Takes over the file as it is now, and reads what is new. Returns how many entries, at the end,
 * are. */
size_t fg_jit_map_read(struct fg_jit_map *map, struct fg_foreign *file);
/* Disregards all that the file holds now, also once more has been added. Closes it. */
void fg_jit_map_pass_over(struct fg_jit_map *map, struct fg_foreign *file);
/* The caller frees it. NULL if the line is no longer there. */
char *fg_jit_map_name(const struct fg_jit_map *map, const struct fg_jit_entry *entry);
void fg_jit_map_deinit(struct fg_jit_map *map);
