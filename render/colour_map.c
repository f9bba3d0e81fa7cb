#include <fgtrace/render/colour_map.h>
#include <fgtrace/render/palette.h>
#include <string.h>

#define ARROW "->"

static bool read_line(struct fg_colour_map *map, const char *line)
{
	/* A name may have an arrow too, as "operator->" does. */
	const char *value = NULL;
	for (const char *at = line; (at = strstr(at, ARROW));)
		value = at += strlen(ARROW);
	uint32_t colour;
	const char *end = value ? fg_colour_parse(value + strspn(value, " "), &colour) : NULL;
	if (!end || end[strspn(end, " \t\r")])
		return false;
	*fg_vec_at(&map->colours, fg_intern_bytes(&map->keys, line, (size_t)(value - line))) =
		colour;
	return true;
}

void fg_colour_map_read(struct fg_colour_map *map, const char *text)
{
	FG_AUTO_WORDS struct fg_words lines = { 0 };
	fg_words_split(&lines, fg_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		if (!line[strspn(line, " \t\r")] || read_line(map, line))
			continue;
		fg_words_add(&map->odd_lines, line);
		map->first_odd_line = map->first_odd_line ?: i + 1;
	}
	map->inherited = map->keys.rows.len;
}

uint32_t fg_colour_map_settle(struct fg_colour_map *map, const char *name, uint32_t offered)
{
	FG_AUTO_BUFFER struct fg_buffer key = { 0 };
	fg_add_printable(&key, name);
	fg_buffer_add_text(&key, ARROW);
	uint32_t id = fg_intern_bytes(&map->keys, key.bytes, key.len);
	if (id >= map->colours.len)
		*fg_vec_at(&map->colours, id) = offered;
	return map->colours.items[id];
}

struct entry {
	const char *key;
	size_t name_size;
	uint32_t colour;
};

static int by_name(const void *left, const void *right)
{
	const struct entry *a = left;
	const struct entry *b = right;
	return memcmp(a->key, b->key, fg_min(a->name_size, b->name_size))
		       ?: fg_compare(a->name_size, b->name_size);
}

void fg_colour_map_write(const struct fg_colour_map *map, FILE *out)
{
	FG_AUTO_VEC FG_VEC(struct entry) entries = { 0 };
	for (uint32_t id = 1; id < map->colours.len; id++)
		fg_vec_push(&entries,
			    (struct entry){ fg_string(&map->keys, id),
					    fg_string_size(&map->keys, id) - strlen(ARROW),
					    map->colours.items[id] });
	fg_vec_sort(&entries, by_name);
	fg_vec_each(entry, &entries)
		fprintf(out, "%srgb(%u,%u,%u)\n", entry->key, fg_red(entry->colour),
			fg_green(entry->colour), fg_blue(entry->colour));
	fg_vec_each(line, &map->odd_lines)
		fprintf(out, "%s\n", *line);
}

void fg_colour_map_deinit(struct fg_colour_map *map)
{
	fg_strings_deinit(&map->keys);
	fg_vec_deinit(&map->colours);
	fg_words_deinit(&map->odd_lines);
}
