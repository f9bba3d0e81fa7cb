/*
 * Our unwinder and libdw's, side by side on one living process. The pair owns all but snapshots.
 */
#pragma once

#include "collector/unwind/unwind.h"
#include <elfutils/libdwfl.h>

struct snapshot {
	uint64_t registers[FG_MOST_REGISTERS]; /* as perf packs those of the sample mask */
	uint8_t *stack;			       /* from sp up */
	size_t size;
	/*
	 * How many bytes before `stack` were copied too. Only libdw gets them: it reads a register
	 * that an epilogue has popped from where it was saved, and without them stops short.
	 */
	size_t red_zone;
};

struct pair {
	struct fg_profile profile;
	struct fg_task_filter filter;
	struct fg_task_observer observer;
	struct fg_tasks tasks;
	struct fg_unwinder unwinder;
	struct fg_process *process;

	Dwfl *dwfl;
	const struct snapshot *snapshot;
	struct fg_stack_copy copy;
	/* What libdw last found, leaf first: an address within each call. */
	FG_VEC(uint64_t) addresses;
};

/* NULL if libdw cannot read the process. */
struct pair *pair_create(uint32_t pid);
void pair_destroy(struct pair *pair);

struct fg_unwound pair_unwind_ours(struct pair *pair, const struct snapshot *snapshot);
/* Fills pair->addresses. */
void pair_unwind_libdw(struct pair *pair, const struct snapshot *snapshot);

enum verdict {
	VERDICT_SAME,
	VERDICT_LIBDW_STOPS, /* its frames are ours, but ours go on to the root */
	VERDICT_DIFFERENT,
};

/* Unwinds with both, and compares every frame's file and offset. */
enum verdict pair_compare(struct pair *pair, const struct snapshot *snapshot);
/* "root;caller;callee", which the caller frees. */
char *pair_show(const struct pair *pair, uint32_t stack);
