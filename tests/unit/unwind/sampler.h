/*
 * Samples the calling thread from a signal handler, which needs no privileges.
 */
#pragma once

#include "pair.h"

/* Calls `work` until there are so many snapshots. free() releases them all at once. */
struct snapshot *sample_self(void (*work)(void), size_t count);
