/*
 * Names for the code that runtimes generate, from the /tmp/perf-PID.map files that they write.
 * struct fg_jits owns each process's part.
 *
 * Runtimes reuse addresses, and a map has no times. So it is read as the samples come, and a line
 * is dated by the readings between which it appeared.
 */
#pragma once

#include "recorded_host.h"
#include "troubles.h"
#include <fgtrace/collector/symbols.h>

/* Set the first four members, and zero the rest. */
struct fg_jits {
	struct fg_profile *profile;
	struct fg_troubles *troubles;
	const char *proc;
	uint64_t began;				  /* in nanoseconds since the epoch */
	const struct fg_recorded_host *recorded;  /* borrowed; NULL while recording */
	struct fg_remote_readers *remote_readers; /* borrowed */
	FG_VEC(struct fg_jit *) all;
	FG_VEC(struct fg_jit *) active; /* those whose maps may still be of use */
};

/* For an address space's first such mapping. `program` is a guess for when the process is gone. */
struct fg_jit *fg_jits_add(struct fg_jits *jits, const struct fg_mapped *mapped,
			   const char *program);
/* The location of the code that was at an address at a time. Times must not go back. */
uint32_t fg_jits_locate(struct fg_jits *jits, struct fg_jit *jit, uint64_t address, uint64_t time);
void fg_jits_refresh(struct fg_jits *jits);
void fg_jit_keep(struct fg_jit *jit);
/* Closes the maps and directories of those that have not been kept since the last call. */
void fg_jits_release(struct fg_jits *jits);
/* Forgets the rows of the profile. The others than those in `kept`, by address, are freed. */
void fg_jits_renew(struct fg_jits *jits, const struct fg_map *kept);
void fg_jits_deinit(struct fg_jits *jits);
