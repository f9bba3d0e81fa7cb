/*
 * Which graphs a profile has, and which one a user's word means. A graph is named after an event, a
 * scheduler view or a glob. A name that is returned lasts as long as the word and the profile.
 */
#pragma once

#include <fgtrace/events/catalogue.h>
#include <fgtrace/profile/profile.h>
#include <fgtrace/profile/view.h>

bool fg_has_sched_view(const struct fg_profile *profile, enum fg_sched_view view);
/* NULL if the word means none. */
const char *fg_graph_name_for(const struct fg_profile *profile, const char *word);
/* The same, with an error that lists the graphs that there are. */
struct fg_error *fg_graph_name_require(const struct fg_profile *profile, const char *word,
				       const char **name);
/* Fills an empty list with the graphs that the view asks for, or else that the recording did. */
struct fg_error *fg_graph_names_choose(const struct fg_profile *profile, const struct fg_view *view,
				       struct fg_words *names);
