/*
 * Finds where a function begins, for a probe. A function or file that does not exist is a usage
 * error, which suggests the nearest that do.
 */
#pragma once

#include <fgtrace/base/error.h>
#include <fgtrace/base/vec.h>

/* Owns both. Static functions and overloads can share a name, so there may be several offsets. */
struct fg_entries {
	char *path;
	FG_VEC(uint64_t) offsets;
};

/*
 * `file` is a path, a library's short name or a program on PATH. What one of the processes has
 * mapped comes first, so that the probe is in their copy, even inside a container.
 */
struct fg_error *fg_entries_find(struct fg_entries *entries, const char *proc,
				 const struct fg_ids *pids, const char *file, const char *function);
void fg_entries_deinit(struct fg_entries *entries);

/* NULL also if the kernel's functions cannot be listed. */
struct fg_error *fg_entries_check_kernel(const char *proc, const char *function);
