#include "canvas.h"
#include <fgtrace/render/palette.h>
#include <langinfo.h>
#include <stdio.h>
#include <string.h>

void fg_canvas_init(struct fg_canvas *canvas, int width, int height, int colours)
{
	*canvas = (struct fg_canvas){
		.width = width,
		.height = height,
		/* With more than 256, numbers from 8 up are red, green and blue, not an index. */
		.colours = colours == 256 ? 256 : 8 * (colours >= 8),
		.unicode = fg_text_equal(nl_langinfo(CODESET), "UTF-8"),
		.glyphs = fg_alloc((size_t)width * (size_t)height, sizeof(*canvas->glyphs)),
	};
	for (int i = 0; i < width * height; i++)
		canvas->glyphs[i].code = ' ';
}

void fg_canvas_deinit(struct fg_canvas *canvas)
{
	free(fg_steal(canvas->glyphs));
}

static void put(struct fg_canvas *canvas, int x, int y, wchar_t code, struct fg_pen pen)
{
	if (x < 0 || x >= canvas->width || y < 0 || y >= canvas->height)
		return;
	struct fg_glyph *row = fg_canvas_row(canvas, y);
	/* Half of a wide glyph cannot stay. */
	if (code && !row[x].code)
		row[x - 1].code = ' ';
	if (x + 1 < canvas->width && !row[x + 1].code)
		row[x + 1].code = ' ';
	pen.filled &= canvas->colours > 0;
	row[x] = (struct fg_glyph){ code, pen };
}

void fg_canvas_fill(struct fg_canvas *canvas, int x, int y, int width, wchar_t code,
		    struct fg_pen pen)
{
	for (int i = 0; i < width; i++)
		put(canvas, x + i, y, code, pen);
}

/* One character as it is shown: itself, or its number where its width would be in doubt. */
struct spelling {
	wchar_t code;
	int width;
	size_t size; /* of its UTF-8 */
	char escape[12];
};

static struct spelling spell(const struct fg_canvas *canvas, const char *printable)
{
	const uint8_t *bytes = (const uint8_t *)printable;
	if (*bytes < 0x80)
		return (struct spelling){ *bytes, 1, 1 };
	struct spelling spelling = { .size = fg_utf8_prefix(printable, 1) };
	spelling.code = *bytes & 0x7f >> spelling.size;
	for (size_t i = 1; i < spelling.size; i++)
		spelling.code = spelling.code << 6 | (bytes[i] & 0x3f);
	spelling.width = canvas->unicode ? wcwidth(spelling.code) : 0;
	if (spelling.width < 1)
		spelling.width = snprintf(spelling.escape, sizeof(spelling.escape),
					  spelling.code > 0xffff ? "\\U%08x" : "\\u%04x",
					  (unsigned)spelling.code);
	return spelling;
}

/* The bytes that fit in *room columns, which is lessened by what they take. */
static size_t fit(const struct fg_canvas *canvas, const char *printable, int *room)
{
	size_t size = 0;
	while (printable[size]) {
		struct spelling spelling = spell(canvas, printable + size);
		if (spelling.width > *room)
			break;
		*room -= spelling.width;
		size += spelling.size;
	}
	return size;
}

int fg_canvas_measure(const struct fg_canvas *canvas, const char *text)
{
	FG_AUTO_FREE char *printable = fg_printable(text);
	int room = INT16_MAX;
	fit(canvas, printable, &room);
	return INT16_MAX - room;
}

int fg_canvas_write(struct fg_canvas *canvas, int x, int y, int room, const char *text,
		    struct fg_pen pen)
{
	if (room > canvas->width - x)
		room = canvas->width - x;
	if (room <= 0 || x < 0)
		return x;
	FG_AUTO_FREE char *printable = fg_printable(text);
	bool cut = printable[fit(canvas, printable, &(int){ room })] != '\0';
	const char *end = printable + fit(canvas, printable, &(int){ room - cut });
	for (const char *at = printable; at < end;) {
		struct spelling spelling = spell(canvas, at);
		for (int i = 0; i < spelling.width; i++)
			put(canvas, x++, y,
			    *spelling.escape ? (uint8_t)spelling.escape[i] : spelling.code * !i,
			    pen);
		at += spelling.size;
	}
	if (cut)
		put(canvas, x++, y, canvas->unicode ? L'…' : '~', pen);
	return x;
}

static void wrap_line(const struct fg_canvas *canvas, const char *text, int indent,
		      struct fg_words *lines)
{
	FG_AUTO_FREE char *printable = fg_printable(text);
	const char *at = printable;
	do {
		size_t size = fit(canvas, at, &(int){ canvas->width - indent });
		const char *space = at[size] ? memrchr(at, ' ', size + 1) : NULL;
		if (space && space > at)
			size = (size_t)(space - at);
		size = size ?: fg_utf8_prefix(at, 1);
		fg_vec_push(lines, fg_format("%*s%.*s", indent, "", (int)size, at));
		at += size + strspn(at + size, " ");
	} while (*at);
}

void fg_canvas_wrap(const struct fg_canvas *canvas, const char *text, int indent,
		    struct fg_words *lines)
{
	FG_AUTO_WORDS struct fg_words given = { 0 };
	fg_words_split(&given, text, '\n');
	fg_vec_each(line, &given)
		wrap_line(canvas, *line, indent, lines);
}

/* A colour whose channels are this close would get a tint that it does not have. */
#define GREYISH 56

struct extremes {
	unsigned least, most;
};

static struct extremes extremes_of(uint32_t colour)
{
	return (struct extremes){
		(unsigned)fg_min(fg_red(colour), fg_min(fg_green(colour), fg_blue(colour))),
		(unsigned)fg_max(fg_red(colour), fg_max(fg_green(colour), fg_blue(colour))),
	};
}

/* xterm's colours from 16 on, which themes leave alone: a cube with six levels, then 24 greys. */
static short nearest_of_256(uint32_t colour)
{
	static const unsigned levels[] = { 0, 95, 135, 175, 215, 255 };
	struct extremes ends = extremes_of(colour);
	if (ends.most - ends.least < GREYISH)
		return (short)(232 +
			       fg_min(fg_sub_capped((ends.least + ends.most) / 2, 3) / 10, 23));
	unsigned place = 0;
	for (int shift = 16; shift >= 0; shift -= 8) {
		unsigned level = 0;
		while (level < 5 &&
		       (colour >> shift & 0xff) * 2 > levels[level] + levels[level + 1])
			level++;
		place = place * 6 + level;
	}
	return (short)(16 + place);
}

/* Keeps the hue: a channel is on unless it is near the weakest. */
static short nearest_of_8(uint32_t colour)
{
	struct extremes ends = extremes_of(colour);
	if (ends.most - ends.least < GREYISH)
		return ends.most < 128 ? 0 : 7;
	unsigned middle = ends.least + (ends.most - ends.least) * 2 / 5;
	return (short)((fg_red(colour) > middle) | (fg_green(colour) > middle) << 1 |
		       (fg_blue(colour) > middle) << 2);
}

struct fg_pen_colours fg_canvas_colours(const struct fg_canvas *canvas, struct fg_pen pen)
{
	if (canvas->colours == 256)
		return (struct fg_pen_colours){ fg_ink_for(pen.fill) == FG_DARK_INK ? 16 : 231,
						nearest_of_256(pen.fill) };
	short paper = nearest_of_8(pen.fill);
	bool dark = !(paper & 2);
	return (struct fg_pen_colours){ dark ? 7 : 0, paper };
}
