#include "jit_map.h"
#include <ctype.h>
#include <string.h>
#include <xxhash.h>

#define LONGEST_LINE 4096
#define CHUNK (64 << 10)
#define MOST_ENTRIES (1 << 19)
#define MOST_UNREAD (64 << 20)
#define LARGEST_FILE ((uint64_t)1 << 36)
#define LARGEST_CODE (1 << 28)

/* A hexadecimal number, with or without 0x, and the blanks after it. NULL if that is not there. */
static const char *parse_field(const char *at, const char *end, uint64_t *value)
{
	if (end - at > 2 && at[0] == '0' && at[1] == 'x')
		at += 2;
	const char *first = at;
	for (*value = 0; at < end && isxdigit((unsigned char)*at); at++)
		*value = *value << 4 | (uint64_t)(*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
	if (at == first || at - first > 16 || at == end || !isblank((unsigned char)*at))
		return NULL;
	while (at < end && isblank((unsigned char)*at))
		at++;
	return at;
}

/* "START SIZE NAME". Returns the name, or NULL. */
static const char *parse_line(const char *line, const char *end, struct fg_jit_entry *entry)
{
	uint64_t size = 0;
	const char *at = parse_field(line, end, &entry->start);
	at = at ? parse_field(at, end, &size) : NULL;
	entry->size = size;
	return at && at < end && size && size < LARGEST_CODE ? at : NULL;
}

/* Of the start and the end of what was read: a runtime that rewrites its map changes those. */
static uint64_t sample_hash(const struct fg_foreign *file, uint64_t consumed)
{
	char bytes[2][LONGEST_LINE];
	size_t size = fg_min(consumed, LONGEST_LINE);
	if (!size || !fg_foreign_read(file, 0, bytes[0], size) ||
	    !fg_foreign_read(file, consumed - size, bytes[1], size))
		return 0;
	return XXH3_64bits_withSeed(bytes[0], size, XXH3_64bits(bytes[1], size));
}

static void add_entry(struct fg_jit_map *map, struct fg_jit_entry entry)
{
	if (map->entries.len == MOST_ENTRIES) {
		map->entries.len /= 2;
		memcpy(map->entries.items, map->entries.items + map->entries.len,
		       map->entries.len * sizeof(entry));
		map->cut = true;
	}
	fg_vec_push(&map->entries, entry);
}

/* A last line without its newline may be half written, and waits for the next time. */
static size_t read_lines(struct fg_jit_map *map, uint64_t limit)
{
	size_t added = 0;
	FG_AUTO_FREE char *bytes = fg_alloc(CHUNK, 1);
	for (size_t size = CHUNK; size == CHUNK;) {
		size = fg_min(CHUNK, fg_sub_capped(limit, map->consumed));
		if (!fg_foreign_read(&map->file, map->consumed, bytes, size))
			break;
		const char *line = bytes;
		for (const char *end; (end = memchr(line, '\n', size - (size_t)(line - bytes)));
		     line = end + 1) {
			struct fg_jit_entry entry = { .line = map->consumed +
							      (size_t)(line - bytes) };
			if (!map->in_line && parse_line(line, end, &entry)) {
				add_entry(map, entry);
				added++;
			}
			map->in_line = false;
		}
		if (line == bytes && size == CHUNK) {
			map->in_line = true;
			line += size;
		}
		map->consumed += (size_t)(line - bytes);
	}
	return fg_min(added, map->entries.len);
}

size_t fg_jit_map_read(struct fg_jit_map *map, struct fg_foreign *file)
{
	/* A rewrite can keep the size, and all that the hash samples. */
	bool rewritten = file->inode != map->file.inode ||
			 sample_hash(file, map->consumed) != map->hash ||
			 (map->file.open && file->size == map->file.size &&
			  file->modified != map->file.modified);
	if (rewritten)
		fg_jit_map_deinit(map);
	fg_foreign_close(&map->file);
	map->file = *file;
	*file = (struct fg_foreign){ 0 };

	uint64_t limit = fg_min(map->file.size, LARGEST_FILE);
	map->cut |= limit < map->file.size;
	if (fg_sub_capped(limit, map->consumed) > MOST_UNREAD) {
		/* What is skipped may have replaced any earlier entry. */
		map->entries.len = 0;
		map->consumed = limit - MOST_UNREAD;
		map->in_line = map->cut = true;
	}
	size_t added = read_lines(map, limit);
	map->hash = sample_hash(&map->file, map->consumed);
	return added;
}

void fg_jit_map_pass_over(struct fg_jit_map *map, struct fg_foreign *file)
{
	fg_jit_map_deinit(map);
	map->consumed = file->size;
	map->hash = sample_hash(file, file->size);
	fg_foreign_close(file);
	map->file = *file;
}

char *fg_jit_map_name(const struct fg_jit_map *map, const struct fg_jit_entry *entry)
{
	char line[LONGEST_LINE];
	size_t size = fg_min(sizeof(line), fg_sub_capped(map->consumed, entry->line));
	if (!fg_foreign_read(&map->file, entry->line, line, size))
		return NULL;
	const char *end = memchr(line, '\n', size) ?: line + size;
	while (end > line && isspace((unsigned char)end[-1]))
		end--;
	struct fg_jit_entry now;
	const char *name = parse_line(line, end, &now);
	if (!name || now.start != entry->start || now.size != entry->size)
		return NULL;
	return fg_strndup(name, (size_t)(end - name));
}

void fg_jit_map_deinit(struct fg_jit_map *map)
{
	fg_foreign_close(&map->file);
	fg_vec_deinit(&map->entries);
	*map = (struct fg_jit_map){ 0 };
}
