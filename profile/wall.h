/*
 * Which event gives the `wall` view its on-CPU time. The result is borrowed from the profile.
 */
#pragma once

#include <fgtrace/base/text.h>
#include <fgtrace/profile/profile.h>

/* NULL if no event samples time. */
static inline const struct fg_event *fg_wall_clock(const struct fg_profile *profile)
{
	fg_vec_each(event, &profile->events)
		if (!event->waits && fg_text_equal(fg_profile_text(profile, event->unit), "ns"))
			return event;
	return NULL;
}
