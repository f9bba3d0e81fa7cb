/*
 * Names for the code that runtimes generate, from the /tmp/perf-PID.map files that they write.
 * struct fg_jits owns each process's part.
 */
#pragma once

#include "past.h"
#include "troubles.h"
#include <fgtrace/collector/symbols.h>

/* Set the first four members, and zero the rest. */
struct fg_jits {
	struct fg_profile *profile;
	struct fg_troubles *troubles;
	const char *proc;
	uint64_t began;		      /* in nanoseconds since the epoch */
	const struct fg_past *past;   /* borrowed; NULL while recording */
	struct fg_couriers *couriers; /* borrowed */
	FG_VEC(struct fg_jit *) all;
	FG_VEC(struct fg_jit *) active; /* those whose maps may still be of use */
};

/* For an address space's first such mapping. `program` is a guess for when the process is gone. */
struct fg_jit *fg_jits_add(struct fg_jits *jits, const struct fg_mapped *mapped,
			   const char *program);
uint32_t fg_jits_locate(struct fg_jits *jits, struct fg_jit *jit, uint64_t address);
void fg_jits_refresh(struct fg_jits *jits);
/* Forgets the rows of the profile. The others than those in `kept`, by address, are freed. */
void fg_jits_renew(struct fg_jits *jits, const struct fg_map *kept);
void fg_jits_deinit(struct fg_jits *jits);
