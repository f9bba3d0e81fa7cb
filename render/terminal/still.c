/*
 * A graph printed as lines of text.
 */
#include "caption.h"
#include "device.h"
#include "flame.h"
#include <fgtrace/render/terminal.h>

/* Towers of frames too narrow for a name would push the rest off the screen. */
#define LEAST_COLUMNS 4
#define MOST_ROWS 200

static void print_pen(FILE *out, const struct fg_canvas *canvas, struct fg_pen pen)
{
	if (!pen.filled) {
		fputs("\033[0m", out);
		return;
	}
	struct fg_pen_colours colours = fg_canvas_colours(canvas, pen);
	fprintf(out, canvas->colours == 256 ? "\033[38;5;%d;48;5;%dm" : "\033[3%d;4%dm",
		colours.ink, colours.paper);
}

static void print_row(FILE *out, const struct fg_canvas *canvas, int y)
{
	const struct fg_glyph *row = fg_canvas_row(canvas, y);
	int end = canvas->width;
	while (end && row[end - 1].code == ' ' && !row[end - 1].pen.filled)
		end--;
	struct fg_pen pen = { 0 };
	for (const struct fg_glyph *glyph = row; glyph < row + end; glyph++) {
		if (glyph->pen.filled != pen.filled || (pen.filled && glyph->pen.fill != pen.fill))
			print_pen(out, canvas, pen = glyph->pen);
		if (glyph->code)
			fprintf(out, "%lc", (wint_t)glyph->code);
	}
	if (pen.filled)
		print_pen(out, canvas, (struct fg_pen){ 0 });
	fputc('\n', out);
}

/* Through a canvas, as all text goes. */
static void print_text(FILE *out, int width, const char *text)
{
	FG_AUTO(fg_canvas_deinit) struct fg_canvas canvas;
	fg_canvas_init(&canvas, width, 1, 0);
	FG_AUTO_WORDS struct fg_words lines = { 0 };
	fg_canvas_wrap(&canvas, text, 0, &lines);
	fg_vec_each(line, &lines) {
		fg_canvas_fill(&canvas, 0, 0, width, ' ', (struct fg_pen){ 0 });
		fg_canvas_write(&canvas, 0, 0, width, *line, (struct fg_pen){ 0 });
		print_row(out, &canvas, 0);
	}
}

static void print_frames(FILE *out, int width, const struct fg_graph *graph,
			 struct fg_terminal_style style)
{
	FG_AUTO(fg_outline_deinit) struct fg_outline outline;
	fg_outline_init(&outline, graph, style.reversed);
	struct fg_flame flame = { &outline, width, LEAST_COLUMNS, 0, FG_NO_FRAME };
	uint32_t depth = fg_flame_depth(&flame);
	int rows = (int)fg_min(depth, MOST_ROWS);
	FG_AUTO(fg_canvas_deinit) struct fg_canvas canvas;
	/* The last row has only dots, or nothing. */
	rows += depth <= MOST_ROWS;
	fg_canvas_init(&canvas, width, rows, style.colour ? fg_device_colours(fileno(out)) : 0);
	fg_flame_paint(&flame, &canvas, (struct fg_flame_window){ 0, rows, 0, style.icicle });
	for (int y = 0; y < rows; y++)
		print_row(out, &canvas, y);
	if (depth <= MOST_ROWS)
		return;
	FG_AUTO_FREE char *note =
		fg_format("%s deeper rows are left out.", fg_show_count(depth - MOST_ROWS).text);
	print_text(out, width, note);
}

void fg_terminal_print(FILE *out, const struct fg_graph *graph, struct fg_terminal_style style)
{
	int width = fg_device_size(fileno(out)).width;
	if (fg_graph_total(graph))
		print_frames(out, width, graph, style);
	FG_AUTO_FREE char *name = fg_printable(graph->name);
	FG_AUTO_FREE char *totals = fg_caption_totals(graph);
	FG_AUTO_FREE char *empty = fg_caption_empty(graph);
	FG_AUTO_FREE char *caption = fg_format(
		"%s: %s\n%s", name, totals,
		fg_graph_total(graph) ? "'fgtrace view' zooms and searches; -o FILE.svg writes SVG."
				      : empty);
	print_text(out, width, caption);
}
