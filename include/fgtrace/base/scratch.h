/*
 * Files without a name, for what is too large to keep in memory. Nothing stays behind of them.
 */
#pragma once

/* $TMPDIR, or `otherwise` if that is unset or empty. */
const char *fg_scratch_directory(const char *otherwise);
/* A descriptor for reading and writing, which the caller closes; or -1 with errno set. */
int fg_scratch_open(const char *directory);
