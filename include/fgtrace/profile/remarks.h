/*
 * What a view's flags came to, where silence would mislead: nothing matched, or a flag had no use.
 */
#pragma once

#include <fgtrace/profile/tally.h>

/* Adds notices to the selector's profile, once it is read. `shown` names the graphs to be shown. */
void fg_view_remark(struct fg_profile *profile, struct fg_selector *selector,
		    const struct fg_tally *tally, const struct fg_words *shown);
