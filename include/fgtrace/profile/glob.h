/*
 * The events of a profile that a glob stands for. If the recording was asked for that glob, they
 * are those that it added; otherwise those that match, and have the unit of the first that does.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct fg_event;
struct fg_profile;

struct fg_glob {
	const char *pattern; /* borrowed */
	uint32_t first;	     /* an event's number plus one; 0 if it holds none, or is no glob */
	bool requested;
};

struct fg_glob fg_glob_find(const struct fg_profile *profile, const char *pattern);
/* Takes account of an event that was added after the glob was found. */
void fg_glob_update(struct fg_glob *glob, const struct fg_profile *profile,
		    const struct fg_event *event);
bool fg_glob_holds(const struct fg_glob *glob, const struct fg_profile *profile,
		   const struct fg_event *event);
