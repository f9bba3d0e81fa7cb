/*
 * The graph as JSON for the script, with the frames that are too narrow for the still picture.
 * model.js describes the form.
 */
#include "page.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <string.h>

/* libxml2, which many viewers use, refuses a run of text longer than 10 MB. */
#define PIECE_SIZE (1U << 20)
#define LARGEST_EXACT_DOUBLE (UINT64_C(1) << 53)
#define LOOK_AHEAD 8	     /* in frames, which lie all over the tree */
#define NARROWEST_DRAWN 0.25 /* in pixels */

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

static void add_unit(struct fg_buffer *json, const struct fg_svg_page *page)
{
	const char *unit = page->graph->unit;
	const char *count_name = page->look->count_name;
	FG_AUTO_FREE char *one = count_name ? fg_format("1 %s", count_name)
					    : fg_strdup(fg_show_weight(1, unit).text);
	FG_AUTO_FREE char *two = count_name ? fg_format("2 %s", count_name)
					    : fg_strdup(fg_show_weight(2, unit).text);
	fg_buffer_add_text(json, "\"unit\":{");
	add_member(json, "unit", count_name ? "" : unit);
	add_member(json, "one", one);
	add_member(json, "two", two);
	fg_buffer_printf(json, "\"factor\":%.17g,\"decimals\":%u},", page->counting.factor,
			 page->counting.decimals);
}

static void add_settings(struct fg_buffer *json, const struct fg_svg_page *page)
{
	const struct fg_svg_sizes *sizes = &page->sizes;
	add_unit(json, page);
	add_member(json, "sampleUnit",
		   page->counting.with_samples ? fg_svg_sample_unit(page->graph) : "");
	add_member(json, "otherName", page->other_palette ? page->other_name : "");
	add_member(json, "nameType", page->look->name_type ?: "");
	add_member(json, "directions", fg_svg_directions(page).text);
	fg_buffer_printf(json,
			 "\"sizes\":{\"top\":%u,\"margin\":%d,\"prose\":%u,\"row\":%u,"
			 "\"baseline\":%u,\"padding\":%d,\"column\":%.17g,\"fewestColumns\":%d,"
			 "\"thin\":%d,\"width\":%u,\"narrowest\":%g,\"inverted\":%d},",
			 page->y, FG_SVG_MARGIN, sizes->prose_width, sizes->row, sizes->baseline,
			 FG_SVG_PADDING, sizes->column, FG_SVG_FEWEST_COLUMNS, FG_SVG_THIN,
			 page->look->width, page->look->min_width_in ? 0 : NARROWEST_DRAWN,
			 page->look->inverted);
}

static void add_attributes(struct fg_buffer *json, const struct fg_frame_attributes *attributes)
{
	fg_buffer_add_text(json, ",{");
	add_member(json, "tag", attributes->link ? "a" : "g");
	add_member(json, "title", attributes->title ?: "");
	fg_buffer_add_text(json, "\"attributes\":{");
	fg_vec_each(other, &attributes->others)
		add_member(json, other->name, other->value);
	/* The last comma goes. */
	json->len -= attributes->others.len > 0;
	fg_buffer_add_text(json, "}}");
}

static void add_face(struct fg_buffer *json, const struct fg_svg_page *page, uint32_t node)
{
	FG_AUTO(fg_svg_face_deinit) struct fg_svg_face face = fg_svg_face_of(page, node);
	bool special = face.attributes->title || face.attributes->others.len;
	fg_buffer_add_char(json, '[');
	add_string(json, face.name);
	fg_buffer_printf(json, ",\"%s\",", face.kind);
	add_string(json, face.style);
	fg_buffer_printf(json, ",%u,%u", face.fill, face.other_fill);
	if (*face.note || special) {
		fg_buffer_add_char(json, ',');
		add_string(json, face.note);
	}
	if (special)
		add_attributes(json, face.attributes);
	fg_buffer_add_char(json, ']');
}

/* The place of a node's face in the list, to which it is added if need be. */
static uint64_t number_face(struct fg_buffer *list, const struct fg_svg_page *page, uint32_t node,
			    struct fg_map *numbers)
{
	uint64_t key = fg_svg_face_key(page, node);
	uint64_t known = fg_map_get(numbers, key);
	if (known)
		return known - 1;
	if (numbers->len)
		fg_buffer_add_char(list, ',');
	add_face(list, page, node);
	fg_map_put(numbers, key, numbers->len + 1);
	return numbers->len - 1;
}

/* There can be a million of these, and printf() would take most of the time. */
static void add_weight(struct fg_buffer *json, char before, uint64_t weight)
{
	char text[24];
	char *at = text + sizeof(text);
	bool quoted = weight > LARGEST_EXACT_DOUBLE;
	if (quoted)
		*--at = '"';
	do
		*--at = (char)('0' + weight % 10);
	while (weight /= 10);
	if (quoted)
		*--at = '"';
	*--at = before;
	fg_buffer_add(json, at, (size_t)(text + sizeof(text) - at));
}

static void add_frame(struct fg_buffer *json, const struct fg_svg_page *page,
		      const struct fg_box *box, uint64_t face)
{
	const struct fg_node *node = &page->graph->tree.nodes.items[box->node];
	const uint64_t fields[] = {
		face,
		box->row,
		fg_svg_total(page, box->node),
		node->samples,
		node->self + (box->node ? 0 : page->spare),
		node->other,
		box->omitted,
	};
	size_t count = FG_COUNT(fields);
	while (count > 3 && !fields[count - 1])
		count--;
	for (size_t i = 0; i < count; i++)
		add_weight(json, i ? ',' : '[', fields[i]);
	fg_buffer_add_char(json, ']');
}

/* In a chart or a diff, weights do not tell where a frame goes. */
static void add_places(struct fg_buffer *json, const struct fg_layout *layout)
{
	fg_buffer_add_text(json, "\"places\":[");
	fg_vec_each(box, &layout->boxes)
		fg_buffer_printf(json, "%s%.12g,%.12g", box->node ? "," : "",
				 box->start * layout->weight, box->width * layout->weight);
	fg_buffer_add_text(json, "],");
}

static void add_pieces(struct fg_svg_page *page, struct fg_buffer *buffer)
{
	const char *json = fg_buffer_text(buffer);
	for (size_t at = 0, size; at < buffer->len; at += size) {
		size = fg_min(buffer->len - at, PIECE_SIZE);
		/* Not in the middle of a character. */
		while (((uint8_t)json[at + size] & 0xc0) == 0x80)
			size++;
		fg_buffer_add_text(&page->text, "<metadata>");
		fg_svg_add_quoted(&page->text, json + at, size);
		fg_buffer_add_text(&page->text, "</metadata>\n");
		fg_svg_flush(page);
	}
}

void fg_svg_add_data(struct fg_svg_page *page, const struct fg_layout *layout)
{
	FG_AUTO_BUFFER struct fg_buffer head = { 0 };
	FG_AUTO_BUFFER struct fg_buffer frames = { 0 };
	FG_AUTO(fg_map_deinit) struct fg_map faces = { 0 };
	fg_buffer_add_char(&head, '{');
	add_settings(&head, page);
	if (fg_tree_is_chart(&page->graph->tree) || fg_svg_is_diff(page))
		add_places(&head, layout);
	fg_buffer_add_text(&head, "\"faces\":[");
	fg_buffer_add_text(&frames, "],\"frames\":[");
	fg_vec_each(box, &layout->boxes) {
		if (fg_vec_last(&layout->boxes) - box >= LOOK_AHEAD)
			__builtin_prefetch(
				&page->graph->tree.nodes.items[box[LOOK_AHEAD].node].total);
		if (box->node)
			fg_buffer_add_char(&frames, ',');
		add_frame(&frames, page, box, number_face(&head, page, box->node, &faces));
	}
	fg_buffer_add_text(&frames, "]}");
	add_pieces(page, &head);
	add_pieces(page, &frames);
}
