/*
 * Finds the file that is really behind a mapping, even when its process has gone. It owns the root
 * directories that it has seen, and borrows the path of /proc.
 */
#pragma once

#include "past.h"
#include <fgtrace/collector/symbols.h>

struct fg_root {
	uint64_t key, last_seen;
	int fd;
};

struct fg_finder {
	const char *proc;
	uint64_t our_root;
	FG_VEC(struct fg_root) roots; /* those of containers and the like */
	size_t most_roots;
	uint64_t clock;
	struct fg_couriers couriers;
	struct fg_past *past; /* borrowed; if it is set, no process is asked */
};

/* What is known of the file: a mapping whose path has no " (deleted)". */
struct fg_wanted {
	struct fg_mapped mapped;
	struct fg_build_id build_id;
	bool deleted;
	bool hopeless; /* the roots of other processes are not worth another search */
};

void fg_finder_init(struct fg_finder *finder, const char *proc, size_t most_roots);
void fg_finder_deinit(struct fg_finder *finder);

/* Remembers a process's root. Returns its key; 0 if it is ours, or cannot be seen. */
uint64_t fg_finder_note_root(struct fg_finder *finder, uint32_t pid);
/* The borrowed descriptor for such a key; FG_OUR_ROOT if there is none. */
int fg_finder_root(const struct fg_finder *finder, uint64_t key);

/*
 * Returns 0, or errno: ESTALE if only other files were found, and ENOEXEC if the right one is no
 * ELF file; ENOKEY if nothing tells the right one. Then `elf` is closed.
 */
int fg_finder_open(struct fg_finder *finder, const struct fg_wanted *wanted, struct fg_elf *elf);
