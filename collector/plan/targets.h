/*
 * Checks, before anything is recorded, that what -p, -t, -C and -G name exists.
 */
#pragma once

#include "../probe/access.h"
#include <fgtrace/profile/filter.h>

struct fg_error *fg_check_targets(const struct fg_host *host, const struct fg_task_filter *filter);
/* For a recording without privileges. */
struct fg_error *fg_check_ownership(const char *proc, uint32_t tid);
struct fg_error *fg_check_cpus(const struct fg_access *access, const struct fg_task_filter *filter);
