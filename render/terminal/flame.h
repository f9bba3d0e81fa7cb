/*
 * Places an outline's frames in columns, and paints them. A flame borrows all that it points to.
 */
#pragma once

#include "canvas.h"
#include "outline.h"

#define FG_NO_FRAME UINT32_MAX

struct fg_flame {
	const struct fg_outline *outline;
	int width;
	int least;	     /* a frame with less than this many columns' worth is not drawn */
	uint32_t zoom;	     /* the frame that fills the width, with its callers */
	uint32_t cursor;     /* drawn however narrow it is; may be FG_NO_FRAME */
	const bool *matches; /* by name; NULL if nothing is searched for */
};

/* The next frame that is drawn, in the outline's order; 0 at the end. */
uint32_t fg_flame_next(const struct fg_flame *flame, uint32_t frame);
/* How many rows are drawn. */
uint32_t fg_flame_depth(const struct fg_flame *flame);

/* A part of a canvas, and the rows of the flame that it shows. */
struct fg_flame_window {
	int top, height;
	uint32_t first_depth;
	bool icicle;
};

void fg_flame_paint(const struct fg_flame *flame, struct fg_canvas *canvas,
		    struct fg_flame_window window);
