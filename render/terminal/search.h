/*
 * The frames of an outline whose names match a pattern. A search owns its lists; a zeroed one is
 * no search.
 */
#pragma once

#include "outline.h"

struct fg_search {
	bool *matches;	      /* by name */
	struct fg_ids frames; /* heaviest first */
	double share;	      /* of the stacks that have a match, each counted once */
};

/*
 * An extended regular expression, in which case matters only if it has a capital. One that is
 * malformed, or is a whole bracketed name such as "[sleeping]", is taken as plain text.
 */
void fg_search_init(struct fg_search *search, const struct fg_outline *outline,
		    const char *pattern);
/* Adds the pattern that matches this name alone. */
void fg_search_quote(struct fg_buffer *pattern, const char *name);
void fg_search_deinit(struct fg_search *search);
