/*
 * Finds the functions inlined at the frames of `perf script` text, in this machine's binaries.
 */
#pragma once

#include <fgtrace/profile/inliner.h>
#include <fgtrace/profile/profile.h>

/* It borrows the directories. With `context`, each name ends in ":FILE:LINE". */
struct fg_inliner *fg_inliner_create(const struct fg_words *debug_dirs, bool context);
/* Adds a notice if binaries were not found, lacked DWARF, or were not those that perf saw. */
void fg_inliner_tell(const struct fg_inliner *inliner, struct fg_profile *profile);
/* It may be NULL. */
void fg_inliner_destroy(struct fg_inliner *inliner);
