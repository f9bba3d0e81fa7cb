/*
 * Diffs in words. Everything is borrowed.
 */
#pragma once

#include <fgtrace/profile/diff.h>
#include <stdio.h>

struct fg_diff_text {
	const struct fg_graph *diffs; /* at least one, all of the same two profiles */
	size_t count;
	const struct fg_profile *before;
	size_t most_rows; /* 0 for the usual, with few that are noise */
	bool bold;	  /* headings, for a terminal */
};

void fg_diff_print(FILE *out, const struct fg_diff_text *text);
