/*
 * One perf-PID.map file, followed as it grows or is rewritten. It owns the open file, and keeps
 * only where each name is. A zeroed one is empty.
 */
#pragma once

#include "foreign.h"
#include <fgtrace/base/map.h>
#include <fgtrace/base/vec.h>

struct fg_jit_entry {
	uint64_t start;
	uint64_t size : 28;
	uint64_t line : 36; /* its offset in the file */
	uint32_t name_hash;
	uint32_t earlier; /* the entry before it in its bucket, counted from 1 */
};

struct fg_jit_map {
	struct fg_foreign file;
	uint64_t consumed, hash; /* how far it has been read, and a sample of that part */
	bool in_line;		 /* reading goes on in the middle of a line, which is of no use */
	bool cut;		 /* entries were left out, since there are too many */
	FG_VEC(struct fg_jit_entry) entries; /* in the file's order */
	struct fg_map buckets;		     /* the latest entry of each, counted from 1 */
};

/* What a reading found. */
struct fg_jit_news {
	bool any;
	uint64_t from; /* the offset of the first line that is new */
	/*
	 * The lines may be much younger than their code: the file has been written anew, or its
	 * writer had stopped in mid-line, as one with a buffer does.
	 */
	bool belated;
};

/* Takes over the file as it is now, and reads what is new. */
struct fg_jit_news fg_jit_map_read(struct fg_jit_map *map, struct fg_foreign *file);
/*
 * The latest entry that holds an address; or NULL. The lines from `unsure_from` on may or may not
 * have been written at the time in question. If that makes a difference to the name, *ambiguous is
 * set.
 */
const struct fg_jit_entry *fg_jit_map_find(const struct fg_jit_map *map, uint64_t address,
					   uint64_t unsure_from, bool *ambiguous);
/* Disregards all that the file holds now, also once more has been added. Closes it. */
void fg_jit_map_pass_over(struct fg_jit_map *map, struct fg_foreign *file);
/* The caller frees it. NULL if the line is no longer there. */
char *fg_jit_map_name(const struct fg_jit_map *map, const struct fg_jit_entry *entry);
void fg_jit_map_deinit(struct fg_jit_map *map);
