/*
 * The kernel's tracepoints and their formats. Where tracefs is not mounted, it is reached through
 * a mount that no other process can see and that goes away with this object.
 */
#pragma once

#include <event-parse.h>
#include <fgtrace/base/error.h>
#include <fgtrace/base/text.h>

/* Owns every tep_event that it returns. libtracefs has one directory, so use one at a time. */
struct fg_tracefs;

/* Touches nothing until it is asked something. `directory` is NULL for the host's own. */
struct fg_tracefs *fg_tracefs_create(const char *directory);
void fg_tracefs_destroy(struct fg_tracefs *tracefs);

/* Adds "subsystem:name" for every tracepoint, sorted. */
struct fg_error *fg_tracefs_names(struct fg_tracefs *tracefs, struct fg_words *names);
/* Succeeds with *event NULL if tracefs can be read and has no such tracepoint. */
struct fg_error *fg_tracefs_find(struct fg_tracefs *tracefs, const char *name,
				 struct tep_event **event);
/* The file that an event was parsed from, which the caller frees; or NULL. */
char *fg_tracefs_format_text(const struct fg_tracefs *tracefs, const struct tep_event *event);
