/*
 * What the parts of the SVG writer share. A page borrows its graph and stream, and owns its text.
 */
#pragma once

#include "text.h"
#include <fgtrace/base/units.h>
#include <fgtrace/profile/graph.h>
#include <fgtrace/render/layout.h>
#include <fgtrace/render/palette.h>
#include <stdio.h>

/* In pixels. The script is told those that it needs. */
#define FG_SVG_WIDTH 1200
#define FG_SVG_MARGIN 16
#define FG_SVG_INNER_WIDTH (FG_SVG_WIDTH - 2 * FG_SVG_MARGIN)
/* Prose wraps short of the edge, so that it also fits a narrower window or a wider font. */
#define FG_SVG_PROSE_WIDTH 980
#define FG_SVG_ROW 17
#define FG_SVG_BASELINE 12
#define FG_SVG_PADDING 4
#define FG_SVG_COLUMN 6.65 /* the widest of the usual fixed-width fonts, at 11 pixels */
#define FG_SVG_FEWEST_COLUMNS 3
#define FG_SVG_THIN 3 /* an outline would hide a narrower frame */

struct fg_svg_page {
	const struct fg_graph *graph;
	const struct fg_palette *palette;
	const struct fg_palette *other_palette; /* NULL if the graph has none */
	const char *other_name;			/* what the other palette stands for */
	FILE *out;
	struct fg_buffer text; /* not yet written */
	unsigned y;	       /* the bottom of what has been placed */
};

/* How a frame is shown, wherever it is. */
struct fg_svg_look {
	const char *name;  /* raw */
	const char *kind;  /* a word for the reader; empty for ordinary frames */
	const char *style; /* classes */
	uint32_t fill, other_fill;
};

/* Made from style.css and the scripts at build time. */
extern const char fg_svg_style[], fg_svg_script[];

void fg_svg_flush(struct fg_svg_page *page);
/* "samples" or "waits". */
const char *fg_svg_sample_unit(const struct fg_graph *graph);
struct fg_svg_look fg_svg_look_of(const struct fg_svg_page *page, uint32_t node);

/* For a graph with a ratio. The text goes after a frame's weights, and the caller frees it. */
uint32_t fg_svg_ratio_fill(const struct fg_graph *graph, uint32_t node);
char *fg_svg_ratio_text(const struct fg_graph *graph, uint32_t node);
/* Leaves the page's y at the top of its swatches. */
void fg_svg_add_ratio_legend(struct fg_svg_page *page);
/* One entry of a legend, whose label needs no quoting. Returns where the next goes. */
unsigned fg_svg_add_swatch(struct fg_svg_page *page, unsigned x, uint32_t fill, const char *label);

/* These two move the page's y down, and do not flush. */
void fg_svg_add_heading(struct fg_svg_page *page);
void fg_svg_add_legend(struct fg_svg_page *page, const struct fg_layout *layout);
/* These two take the page's y for the top of the frames. */
void fg_svg_add_frames(struct fg_svg_page *page, const struct fg_layout *layout);
void fg_svg_add_data(struct fg_svg_page *page, const struct fg_layout *layout);
