/*
 * How a picture is drawn: what flamegraph.pl's flags say. A look borrows all that it points to.
 */
#pragma once

#include <fgtrace/render/attributes.h>
#include <fgtrace/render/classic.h>
#include <fgtrace/render/colour_map.h>

/* A zeroed one is the usual look, and a member that is 0 or NULL leaves its part as usual. */
struct fg_look {
	const char *title, *subtitle, *notes;
	const char *count_name, *name_type;
	const char *encoding; /* one that includes ASCII */
	const char *font_type;
	unsigned width, row_height; /* in pixels */
	double font_size, font_width;
	enum fg_min_width {
		FG_MIN_WIDTH_USUAL,
		FG_MIN_WIDTH_PIXELS,
		FG_MIN_WIDTH_PERCENT
	} min_width_in;
	double min_width;
	double total;  /* the count that the whole width stands for, if it is above the graph's */
	double factor; /* for the counts that are shown */
	const struct fg_classic *colours;
	const struct fg_background *background;
	bool hash, random;
	uint64_t seed; /* for `random` */
	bool inverted, negate;
	bool reversed;		   /* the tree's stacks begin at their leaves */
	bool two_counts;	   /* a diff is drawn as flamegraph.pl draws one */
	struct fg_colour_map *map; /* drawing adds the names that it lacks */
	const struct fg_attributes *attributes;
};
