/*
 * What the parts of the SVG writer share. A page borrows its graph, look and stream, and owns the
 * rest.
 */
#pragma once

#include "text.h"
#include <fgtrace/profile/diff.h>
#include <fgtrace/render/layout.h>
#include <fgtrace/render/look.h>
#include <fgtrace/render/palette.h>
#include <stdio.h>

/* In pixels. The script is told those that it needs. */
#define FG_SVG_WIDTH 1200 /* unless the look says otherwise */
#define FG_SVG_MARGIN 16
#define FG_SVG_PADDING 4
#define FG_SVG_FEWEST_COLUMNS 3
#define FG_SVG_THIN 3 /* an outline would hide a narrower frame */

struct fg_svg_sizes {
	unsigned width, inner_width, prose_width;
	unsigned row, baseline;
	double font_size, column;
};

/* A weight is shown as its product with `factor`, in units of 10^-decimals. */
struct fg_svg_counting {
	double factor;
	unsigned decimals;
	bool with_samples; /* they are told apart from the weight */
};

struct fg_svg_page {
	const struct fg_graph *graph;
	const struct fg_look *look;
	struct fg_svg_sizes sizes;
	struct fg_svg_counting counting;
	uint64_t spare; /* what --total adds to the root */

	const struct fg_palette *palette;
	const struct fg_palette *other_palette; /* NULL if the graph has none */
	const char *other_name;			/* what the other palette stands for */
	const struct fg_classic *classic;	/* if set, it takes the place of `palette` */
	struct fg_background background;
	bool *wakers;	       /* by node; NULL unless the palette shows them */
	double largest_change; /* in a diff of two counts */
	struct fg_noise noise; /* in any other diff */

	FILE *out;
	struct fg_buffer text; /* not yet written */
	unsigned y;	       /* the bottom of what has been placed */
	unsigned x;	       /* in the legend, where the next entry goes */
};

/* How a frame is shown, wherever it is. */
struct fg_svg_face {
	char *name;	  /* printable, and without its annotation */
	char *style;	  /* classes */
	char *note;	  /* goes after its weights */
	const char *kind; /* a word for the reader; empty for ordinary frames */
	uint32_t fill, other_fill;
	const struct fg_frame_attributes *attributes; /* never NULL */
};

/* Made from style.css and the scripts at build time. */
extern const char fg_svg_style[], fg_svg_script[];

/* The look may be NULL. */
void fg_svg_page_init(struct fg_svg_page *page, FILE *out, const struct fg_graph *graph,
		      const struct fg_look *look);
void fg_svg_page_deinit(struct fg_svg_page *page);
/* Text that needs no more quoting goes to the stream in the look's encoding. */
void fg_svg_emit(const struct fg_svg_page *page, struct fg_buffer *text);
/* A sentence on what up, down, left and right mean. */
struct fg_svg_directions {
	char text[128];
} fg_svg_directions(const struct fg_svg_page *page);

static inline void fg_svg_flush(struct fg_svg_page *page)
{
	fg_svg_emit(page, &page->text);
}

static inline bool fg_svg_is_diff(const struct fg_svg_page *page)
{
	return page->graph->baseline.before;
}

/* weights.c. The text that it adds is not quoted. */
void fg_svg_choose_counting(struct fg_svg_page *page);
/* "samples" or "waits". */
const char *fg_svg_sample_unit(const struct fg_graph *graph);
uint64_t fg_svg_total(const struct fg_svg_page *page, uint32_t node);
void fg_svg_add_weight(struct fg_buffer *out, const struct fg_svg_page *page, uint64_t weight);

/* faces.c */
void fg_svg_choose_colours(struct fg_svg_page *page);
bool fg_svg_has_dark_background(const struct fg_svg_page *page);
/* Whether frames of one name and kind can differ. */
bool fg_svg_faces_are_by_node(const struct fg_svg_page *page);
/* Equal for nodes that have the same face. */
uint64_t fg_svg_face_key(const struct fg_svg_page *page, uint32_t node);
struct fg_svg_face fg_svg_face_of(const struct fg_svg_page *page, uint32_t node);
void fg_svg_face_deinit(struct fg_svg_face *face);

/* ratio.c, for a graph with a ratio. */
uint32_t fg_svg_ratio_fill(const struct fg_graph *graph, uint32_t node);
void fg_svg_add_ratio_note(struct fg_buffer *out, const struct fg_graph *graph, uint32_t node);
void fg_svg_add_ratio_legend(struct fg_svg_page *page);

/* diff.c, for a graph with a baseline. */
void fg_svg_measure_diff(struct fg_svg_page *page);
/* Each node's own part of the width, which the caller frees; NULL if that is its self weight. */
double *fg_svg_diff_widths(const struct fg_svg_page *page);
bool fg_svg_has_vanished(const struct fg_svg_page *page, uint32_t node);
uint32_t fg_svg_diff_fill(const struct fg_svg_page *page, uint32_t node);
void fg_svg_add_diff_note(struct fg_buffer *out, const struct fg_svg_page *page, uint32_t node);
void fg_svg_add_diff_facts(struct fg_svg_flow *flow, const struct fg_svg_page *page);
void fg_svg_add_diff_legend(struct fg_svg_page *page);

/* A paragraph below the page's y, and its end, which moves that down. */
struct fg_svg_flow fg_svg_start_flow(struct fg_svg_page *page, const char *style,
				     unsigned font_size);
void fg_svg_end_flow(struct fg_svg_page *page, struct fg_svg_flow *flow);
/* Parts of a legend: a sentence, and then entries, whose labels need no quoting. */
void fg_svg_add_caption(struct fg_svg_page *page, const char *text);
void fg_svg_add_swatch(struct fg_svg_page *page, uint32_t fill, const char *label);

/* These two move the page's y down, and do not flush. */
void fg_svg_add_heading(struct fg_svg_page *page);
void fg_svg_add_legend(struct fg_svg_page *page, const struct fg_layout *layout);
/* These two take the page's y for the top of the frames. */
void fg_svg_add_frames(struct fg_svg_page *page, const struct fg_layout *layout);
void fg_svg_add_data(struct fg_svg_page *page, const struct fg_layout *layout);
