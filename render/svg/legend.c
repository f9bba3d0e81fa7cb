#include "page.h"

#define FONT_SIZE 11
#define SWATCH 10

static const struct {
	enum fg_frame_kind kind;
	const char *label;
} entries[] = {
	{ FG_FRAME_TASK, "task" },	 { FG_FRAME_USER, "user" },
	{ FG_FRAME_KERNEL, "kernel" },	 { FG_FRAME_JIT, "JIT" },
	{ FG_FRAME_INLINED, "inlined" }, { FG_FRAME_MARKER, "something missing" },
};

unsigned fg_svg_add_swatch(struct fg_svg_page *page, unsigned x, uint32_t fill, const char *label)
{
	fg_buffer_printf(
		&page->text,
		"<rect x=\"%u\" y=\"%u\" width=\"%d\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>"
		"<text class=\"quiet\" x=\"%u\" y=\"%u\" font-size=\"%d\">%s</text>\n",
		x, page->y, SWATCH, SWATCH, fill, x + SWATCH + 5, page->y + SWATCH - 1, FONT_SIZE,
		label);
	return x + SWATCH + 20 + (unsigned)fg_svg_text_width(label, FONT_SIZE);
}

static void add_kinds(struct fg_svg_page *page, const struct fg_layout *layout)
{
	unsigned kinds = 0;
	bool other = false;
	fg_vec_each(box, &layout->boxes) {
		const struct fg_node *node = &page->graph->tree.nodes.items[box->node];
		kinds |= box->node ? 1U << node->kind : 0;
		other |= node->other && page->other_palette;
	}
	page->y += 10;
	unsigned x = FG_SVG_MARGIN;
	fg_array_each(entry, entries)
		if (kinds & 1U << entry->kind)
			x = fg_svg_add_swatch(page, x,
					      fg_palette_swatch(page->palette, entry->kind),
					      entry->label);
	if (other)
		fg_svg_add_swatch(page, x, fg_palette_swatch(page->other_palette, FG_FRAME_USER),
				  page->other_name);
}

void fg_svg_add_legend(struct fg_svg_page *page, const struct fg_layout *layout)
{
	if (page->graph->ratio.name)
		fg_svg_add_ratio_legend(page);
	else
		add_kinds(page, layout);
	page->y += SWATCH + 12;
}
