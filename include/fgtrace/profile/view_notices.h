/*
 * The notices about a view's flags: nothing matched them, or one of them had no effect.
 */
#pragma once

#include <fgtrace/profile/tally.h>

/* Adds notices to the selector's profile, once it is read. `shown` names the graphs to be shown. */
void fg_view_add_notices(struct fg_profile *profile, struct fg_selector *selector,
			 const struct fg_tally *tally, const struct fg_words *shown);
