#include "page.h"
#include <fgtrace/render/svg.h>
#include <inttypes.h>
#include <string.h>

#define FOOTER_HEIGHT 34
#define EMPTY_HEIGHT 96

/* What is drawn without the script, and what the script can draw and search. */
static const struct fg_layout_limits still_limits = {
	.least = 0.1 / FG_SVG_INNER_WIDTH,
	.sure = 0.5 / FG_SVG_INNER_WIDTH,
	.room = 20000,
};
static const struct fg_layout_limits script_limits = {
	.sure = 0.5 / FG_SVG_INNER_WIDTH,
	.room = 150000,
};

void fg_svg_flush(struct fg_svg_page *page)
{
	fwrite(fg_buffer_text(&page->text), 1, page->text.len, page->out);
	page->text.len = 0;
}

const char *fg_svg_sample_unit(const struct fg_graph *graph)
{
	return graph->waits ? "waits" : "samples";
}

/* Of the graphs in two palettes, only that of waiters and wakers has separators. */
static const char *name_other_palette(const struct fg_tree *tree)
{
	fg_vec_each(node, &tree->nodes)
		if (node->kind == FG_FRAME_SEPARATOR)
			return "waker";
	return "off-CPU";
}

/* Goes straight to the stream, ahead of the heading that had to be measured first. */
static void write_opening(const struct fg_svg_page *page, uint64_t height)
{
	FG_AUTO_BUFFER struct fg_buffer style = { 0 };
	fg_svg_add_quoted(&style, fg_svg_style, strlen(fg_svg_style));
	fprintf(page->out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64
		"\" viewBox=\"0 0 %d %" PRIu64 "\">\n"
		"<style>\n%s#frames text { fill: #%06x; }\n#frames .deep text { fill: #%06x; }\n"
		"</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		FG_SVG_WIDTH, height, FG_SVG_WIDTH, height, fg_buffer_text(&style), FG_DARK_INK,
		FG_LIGHT_INK);
}

static void add_empty_graph(struct fg_svg_page *page)
{
	page->y += 10;
	write_opening(page, page->y + EMPTY_HEIGHT + FG_SVG_MARGIN);
	fg_buffer_printf(
		&page->text,
		"<rect class=\"empty\" x=\"%d\" y=\"%u\" width=\"%d\" height=\"%d\" rx=\"4\"/>\n"
		"<text class=\"quiet\" x=\"50%%\" y=\"%u\" font-size=\"15\" text-anchor=\"middle\">"
		"No %s%s, so there is nothing to draw.</text>\n",
		FG_SVG_MARGIN, page->y, FG_SVG_INNER_WIDTH, EMPTY_HEIGHT,
		page->y + EMPTY_HEIGHT / 2 + 5, fg_svg_sample_unit(page->graph),
		fg_graph_samples(page->graph) ? " have any weight" : "");
}

static void add_footer(struct fg_svg_page *page, const struct fg_layout *layout, uint64_t top)
{
	bool omitted = false;
	fg_vec_each(box, &layout->boxes)
		omitted |= box->omitted != 0;
	fg_buffer_printf(
		&page->text,
		"<text id=\"footer\" class=\"quiet\" x=\"%d\" y=\"%" PRIu64
		"\" font-size=\"11\">Callers are below their callees; left to right is by "
		"name, not time. %sOpen this file in a browser to zoom and search.</text>\n",
		FG_SVG_MARGIN, top + 20,
		omitted ? "Some frames are too narrow to be drawn here. " : "");
}

static void add_graph(struct fg_svg_page *page)
{
	FG_AUTO(fg_layout_deinit) struct fg_layout still;
	FG_AUTO(fg_layout_deinit) struct fg_layout whole;
	fg_layout_init(&still, &page->graph->tree, &still_limits);
	fg_layout_init(&whole, &page->graph->tree, &script_limits);
	fg_svg_add_legend(page, &whole);
	uint64_t bottom = page->y + (uint64_t)still.rows * FG_SVG_ROW;
	write_opening(page, bottom + FOOTER_HEIGHT);
	fg_svg_add_frames(page, &still);
	add_footer(page, &still, bottom);
	fg_svg_add_data(page, &whole);
	fg_buffer_add_text(&page->text, "<script>\n");
	fg_svg_add_quoted(&page->text, fg_svg_script, strlen(fg_svg_script));
	fg_buffer_add_text(&page->text, "</script>\n");
}

void fg_svg_write(FILE *out, const struct fg_graph *graph)
{
	struct fg_svg_page page = {
		.graph = graph,
		.palette = fg_palette_find(graph->palette),
		.out = out,
	};
	if (graph->other_palette) {
		page.other_palette = fg_palette_find(graph->other_palette);
		page.other_name = name_other_palette(&graph->tree);
	}
	fg_svg_add_heading(&page);
	if (fg_graph_total(graph))
		add_graph(&page);
	else
		add_empty_graph(&page);
	fg_buffer_add_text(&page.text, "</svg>\n");
	fg_svg_flush(&page);
	fg_buffer_deinit(&page.text);
}
