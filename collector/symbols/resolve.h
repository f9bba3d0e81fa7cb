/*
 * Resolves a path as a process with another root directory would: no link leads out of that root.
 */
#pragma once

#include "courier.h"
#include <fcntl.h>

/* In place of a root: the path means what it means to fgtrace itself. */
#define FG_OUR_ROOT AT_FDCWD

/* An O_PATH descriptor, or -1 and errno. With couriers, no file system's server can hold it up. */
int fg_resolve(struct fg_couriers *couriers, int root, const char *path);
/* The same, a name at a time: for kernels without openat2(), and for what they have not cached. */
int fg_resolve_by_steps(struct fg_couriers *couriers, int root, const char *path);
