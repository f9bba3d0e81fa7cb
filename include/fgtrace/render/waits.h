/*
 * Writes a finished analysis of waits as text or as JSON. The caller owns the stream.
 */
#pragma once

#include <fgtrace/analysis/waits.h>
#include <fgtrace/base/json.h>

/*
 * Sections within 100 columns, each after a blank line; nothing if there were no waits or thread
 * times. The brief form has at most 15 lines.
 */
void fg_waits_print(FILE *out, const struct fg_wait_analysis *analysis, bool brief);
/* Adds "threads", "waiting", "longest_waits", "root_blockers" and "locks" to the open object. */
void fg_waits_json(struct fg_json *json, const struct fg_wait_analysis *analysis);
