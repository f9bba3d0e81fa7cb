/*
 * Before Linux 4.1, records are stamped by a clock that no program can read. This measures it.
 */
#pragma once

#include "../probe/access.h"

/* What to add to a record's time to have it on CLOCK_MONOTONIC; 0 if that cannot be found. */
int64_t fg_measure_clock_offset(const struct fg_access *access);
