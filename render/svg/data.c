/*
 * The graph as JSON for the script, with the frames that are too narrow for the still picture.
 * model.js describes the form.
 */
#include "page.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <inttypes.h>
#include <string.h>

/* libxml2, which many viewers use, refuses a run of text longer than 10 MB. */
#define PIECE_SIZE (1U << 20)
#define LARGEST_EXACT_DOUBLE (UINT64_C(1) << 53)

static void add_string(struct fg_buffer *json, const char *text)
{
	FG_AUTO_FREE char *printable = fg_printable(text);
	fg_buffer_add_char(json, '"');
	for (const char *at = printable; *at;) {
		size_t plain = strcspn(at, "\"\\");
		fg_buffer_add(json, at, plain);
		at += plain;
		if (*at)
			fg_buffer_printf(json, "\\%c", *at++);
	}
	fg_buffer_add_char(json, '"');
}

static void add_member(struct fg_buffer *json, const char *key, const char *text)
{
	fg_buffer_printf(json, "\"%s\":", key);
	add_string(json, text);
	fg_buffer_add_char(json, ',');
}

static void add_settings(struct fg_buffer *json, const struct fg_svg_page *page)
{
	const struct fg_graph *graph = page->graph;
	const char *sample_unit = fg_svg_sample_unit(graph);
	add_member(json, "unit", graph->unit);
	add_member(json, "one", fg_show_weight(1, graph->unit).text);
	add_member(json, "two", fg_show_weight(2, graph->unit).text);
	add_member(json, "sampleUnit", sample_unit);
	add_member(json, "otherName", page->other_palette ? page->other_name : "");
	fg_buffer_printf(json,
			 "\"sizes\":{\"top\":%u,\"margin\":%d,\"prose\":%d,\"row\":%d,"
			 "\"baseline\":%d,\"padding\":%d,\"column\":%.2f,\"fewestColumns\":%d,"
			 "\"thin\":%d},",
			 page->y, FG_SVG_MARGIN, FG_SVG_PROSE_WIDTH, FG_SVG_ROW, FG_SVG_BASELINE,
			 FG_SVG_PADDING, FG_SVG_COLUMN, FG_SVG_FEWEST_COLUMNS, FG_SVG_THIN);
}

static void add_look(struct fg_buffer *json, const struct fg_svg_page *page, uint32_t node)
{
	struct fg_svg_look look = fg_svg_look_of(page, node);
	fg_buffer_add_char(json, '[');
	add_string(json, look.name);
	fg_buffer_printf(json, ",\"%s\",\"%s\",%u,%u", look.kind, look.style, look.fill,
			 look.other_fill);
	if (page->graph->ratio.name) {
		FG_AUTO_FREE char *ratio = fg_svg_ratio_text(page->graph, node);
		fg_buffer_add_char(json, ',');
		add_string(json, ratio);
	}
	fg_buffer_add_char(json, ']');
}

/* The root shares its look with no frame, not even one that has an empty name. */
static uint64_t look_key(const struct fg_graph *graph, uint32_t node)
{
	const struct fg_tree *tree = &graph->tree;
	if (graph->ratio.name)
		return node;
	return node ? fg_pair(tree->nodes.items[node].kind + 1, tree->nodes.items[node].name) : 0;
}

/* Leaves in `numbers` each look's place in the list, plus one. */
static void add_looks(struct fg_buffer *json, const struct fg_svg_page *page,
		      const struct fg_layout *layout, struct fg_map *numbers)
{
	fg_buffer_add_text(json, "\"looks\":[");
	fg_vec_each(box, &layout->boxes) {
		uint64_t key = look_key(page->graph, box->node);
		if (fg_map_get(numbers, key))
			continue;
		if (numbers->len)
			fg_buffer_add_char(json, ',');
		fg_map_put(numbers, key, numbers->len + 1);
		add_look(json, page, box->node);
	}
	fg_buffer_add_text(json, "],");
}

static void add_frame(struct fg_buffer *json, const struct fg_box *box, const struct fg_node *node,
		      uint64_t look)
{
	const uint64_t fields[] = {
		look, box->row, node->total, node->samples, node->self, node->other, box->omitted,
	};
	size_t count = FG_COUNT(fields);
	while (count > 3 && !fields[count - 1])
		count--;
	for (size_t i = 0; i < count; i++) {
		fg_buffer_add_char(json, i ? ',' : '[');
		if (fields[i] > LARGEST_EXACT_DOUBLE)
			fg_buffer_printf(json, "\"%" PRIu64 "\"", fields[i]);
		else
			fg_buffer_printf(json, "%" PRIu64, fields[i]);
	}
	fg_buffer_add_char(json, ']');
}

static void add_pieces(struct fg_svg_page *page, const char *json)
{
	while (*json) {
		size_t size = fg_utf8_prefix(json, PIECE_SIZE);
		fg_buffer_add_text(&page->text, "<metadata>");
		fg_svg_add_quoted(&page->text, json, size);
		fg_buffer_add_text(&page->text, "</metadata>\n");
		fg_svg_flush(page);
		json += size;
	}
}

void fg_svg_add_data(struct fg_svg_page *page, const struct fg_layout *layout)
{
	const struct fg_tree *tree = &page->graph->tree;
	FG_AUTO_BUFFER struct fg_buffer json = { 0 };
	FG_AUTO(fg_map_deinit) struct fg_map looks = { 0 };
	fg_buffer_add_char(&json, '{');
	add_settings(&json, page);
	add_looks(&json, page, layout, &looks);
	fg_buffer_add_text(&json, "\"frames\":[");
	fg_vec_each(box, &layout->boxes) {
		if (box->node)
			fg_buffer_add_char(&json, ',');
		add_frame(&json, box, &tree->nodes.items[box->node],
			  fg_map_get(&looks, look_key(page->graph, box->node)) - 1);
	}
	fg_buffer_add_text(&json, "]}");
	add_pieces(page, fg_buffer_text(&json));
}
