#include "page.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <string.h>

static const char *const kind_words[FG_FRAME_SEPARATOR + 1] = {
	[FG_FRAME_KERNEL] = "kernel",
	[FG_FRAME_JIT] = "JIT",
	[FG_FRAME_INLINED] = "inlined",
};

struct fg_svg_look fg_svg_look_of(const struct fg_svg_page *page, uint32_t node)
{
	static const char *const styles[2][2] = { { "", "slanted" }, { "deep", "deep slanted" } };
	const struct fg_tree *tree = &page->graph->tree;
	enum fg_frame_kind kind = tree->nodes.items[node].kind;
	const char *name = node ? fg_tree_name(tree, node) : "all";
	bool ratio = page->graph->ratio.name;
	uint32_t fill = ratio ? fg_svg_ratio_fill(page->graph, node)
			      : fg_palette_fill(page->palette, kind, name);
	bool slanted = kind == FG_FRAME_INLINED || kind == FG_FRAME_MARKER;
	return (struct fg_svg_look){
		.name = name,
		.kind = kind_words[kind] ?: "",
		.style = styles[fg_ink_for(fill) == FG_LIGHT_INK][slanted],
		.fill = fill,
		.other_fill =
			ratio ? fill
			      : fg_palette_fill(page->other_palette ?: page->palette, kind, name),
	};
}

/* Model.describe() in model.js gives the same text. */
static void add_title(struct fg_svg_page *page, const struct fg_box *box, const char *name)
{
	const struct fg_graph *graph = page->graph;
	const struct fg_node *node = &graph->tree.nodes.items[box->node];
	const char *sample_unit = fg_svg_sample_unit(graph);
	struct fg_buffer *text = &page->text;
	fg_buffer_add_text(text, "<title>");
	fg_svg_add_quoted(text, name, strlen(name));
	fg_buffer_add_text(text, " (");
	fg_svg_add_text(text, fg_show_weight(node->total, graph->unit).text);
	fg_buffer_add_text(text, node->total == UINT64_MAX ? " or more, " : ", ");
	fg_svg_add_text(text, fg_show_share(box->width).text);
	if (!fg_text_equal(graph->unit, sample_unit))
		fg_buffer_printf(text, ", %s", fg_show_weight(node->samples, sample_unit).text);
	if (page->other_palette && node->other) {
		fg_buffer_printf(text, "; %s: ", page->other_name);
		fg_svg_add_text(text, fg_show_share(fg_share(node->other, node->total)).text);
	}
	FG_AUTO_FREE char *ratio = graph->ratio.name ? fg_svg_ratio_text(graph, box->node) : NULL;
	fg_svg_add_text(text, ratio ?: "");
	fg_buffer_add_text(text, ")</title>");
}

static void add_rect(struct fg_buffer *text, double x, uint64_t y, double width, uint32_t fill)
{
	fg_buffer_printf(
		text,
		"<rect x=\"%.2f\" y=\"%lu\" width=\"%.2f\" height=\"%d\" fill=\"rgb(%u,%u,%u)\"%s/>",
		x, y, width, FG_SVG_ROW - 1, fg_red(fill), fg_green(fill), fg_blue(fill),
		width < FG_SVG_THIN ? "" : " rx=\"2\"");
}

static void add_frame(struct fg_svg_page *page, const struct fg_box *box, uint64_t y)
{
	const struct fg_node *node = &page->graph->tree.nodes.items[box->node];
	struct fg_svg_look look = fg_svg_look_of(page, box->node);
	FG_AUTO_FREE char *name = fg_printable(look.name);
	struct fg_buffer *text = &page->text;
	double x = FG_SVG_MARGIN + box->start * FG_SVG_INNER_WIDTH;
	double width = box->width * FG_SVG_INNER_WIDTH;
	double other = fg_share(node->other, node->total);

	if (*look.style)
		fg_buffer_printf(text, "<g class=\"%s\">", look.style);
	else
		fg_buffer_add_text(text, "<g>");
	add_title(page, box, name);
	add_rect(text, x, y, width, other < 1 ? look.fill : look.other_fill);
	if (other > 0 && other < 1 && look.other_fill != look.fill)
		add_rect(text, x + width * (1 - other), y, width * other, look.other_fill);
	double columns = (width - 2 * FG_SVG_PADDING) / FG_SVG_COLUMN;
	if (columns >= FG_SVG_FEWEST_COLUMNS) {
		fg_buffer_printf(text, "<text x=\"%.2f\" y=\"%lu\">", x + FG_SVG_PADDING,
				 y + FG_SVG_BASELINE);
		fg_svg_add_label(text, name, (size_t)columns);
		fg_buffer_add_text(text, "</text>");
	}
	fg_buffer_add_text(text, "</g>\n");
}

void fg_svg_add_frames(struct fg_svg_page *page, const struct fg_layout *layout)
{
	/* Not a <g>, so that every <g> in the file is a frame. */
	fg_buffer_add_text(&page->text, "<svg id=\"frames\" overflow=\"visible\">\n");
	fg_vec_each(box, &layout->boxes) {
		add_frame(page, box,
			  page->y + (uint64_t)(layout->rows - 1 - box->row) * FG_SVG_ROW);
		fg_svg_flush(page);
	}
	fg_buffer_add_text(&page->text, "</svg>\n");
}
