/*
 * A grid of character cells, which is all that reaches a terminal. Text gets in only as glyphs of
 * a known width, so no name can move the cursor or shift a column. A canvas owns its cells.
 */
#pragma once

#include <fgtrace/base/text.h>
#include <wchar.h>

enum fg_emphasis {
	FG_BOLD = 1 << 0,
	FG_REVERSE = 1 << 1,
	FG_UNDERLINE = 1 << 2,
};

/* A zeroed one is the terminal's plain text. */
struct fg_pen {
	bool filled;
	uint8_t emphasis;
	uint32_t fill; /* 0xRRGGBB; the ink follows from it */
};

struct fg_glyph {
	wchar_t code; /* 0 for the right half of a wide one */
	struct fg_pen pen;
};

struct fg_canvas {
	int width, height;
	int colours; /* 0, 8 or 256 */
	bool unicode;
	struct fg_glyph *glyphs;
};

/* `colours` is what the terminal's description says. */
void fg_canvas_init(struct fg_canvas *canvas, int width, int height, int colours);
void fg_canvas_deinit(struct fg_canvas *canvas);

static inline struct fg_glyph *fg_canvas_row(const struct fg_canvas *canvas, int y)
{
	return &canvas->glyphs[(size_t)y * (size_t)canvas->width];
}

/* What falls outside the canvas is left out. `code` is one column wide. */
void fg_canvas_fill(struct fg_canvas *canvas, int x, int y, int width, wchar_t code,
		    struct fg_pen pen);
/* Writes any bytes in at most `room` columns, marks a cut, and returns the column after them. */
int fg_canvas_write(struct fg_canvas *canvas, int x, int y, int room, const char *text,
		    struct fg_pen pen);
int fg_canvas_measure(const struct fg_canvas *canvas, const char *text);
/* Adds the text as lines that fit the canvas, each after `indent` spaces. */
void fg_canvas_wrap(const struct fg_canvas *canvas, const char *text, int indent,
		    struct fg_words *lines);

/* The terminal's numbers for a filled pen's two colours. */
struct fg_pen_colours {
	short ink, paper;
};

struct fg_pen_colours fg_canvas_colours(const struct fg_canvas *canvas, struct fg_pen pen);
