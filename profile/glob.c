#include <fgtrace/events/spec.h>
#include <fgtrace/profile/profile.h>
#include <fnmatch.h>

static bool matches(const struct fg_profile *profile, const char *pattern,
		    const struct fg_event *event)
{
	return !event->waits && fnmatch(pattern, fg_profile_text(profile, event->name), 0) == 0;
}

void fg_glob_update(struct fg_glob *glob, const struct fg_profile *profile,
		    const struct fg_event *event)
{
	if (glob->requested)
		return;
	const char *requested = fg_profile_text(profile, event->requested);
	glob->requested = fg_starts_with(requested, glob->pattern) &&
			  strchr("/:", requested[strlen(glob->pattern)]);
	if (glob->requested || (!glob->first && matches(profile, glob->pattern, event)))
		glob->first = fg_event_number(profile, event) + 1;
}

struct fg_glob fg_glob_find(const struct fg_profile *profile, const char *pattern)
{
	struct fg_glob glob = { pattern };
	if (!fg_is_glob(pattern))
		return glob;
	for (size_t i = 0; i < profile->events.len && !glob.requested; i++)
		fg_glob_update(&glob, profile, &profile->events.items[i]);
	return glob;
}

bool fg_glob_holds(const struct fg_glob *glob, const struct fg_profile *profile,
		   const struct fg_event *event)
{
	if (!glob->first || event->waits)
		return false;
	const struct fg_event *first = &profile->events.items[glob->first - 1];
	if (glob->requested)
		return event->requested == first->requested;
	return event->unit == first->unit && matches(profile, glob->pattern, event);
}
