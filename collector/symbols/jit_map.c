#include "jit_map.h"
#include "spans.h"
#include <ctype.h>
#include <string.h>
#include <xxhash.h>

#define LONGEST_LINE 4096
#define CHUNK (64 << 10)
#define MOST_ENTRIES (1 << 19)
#define MOST_UNREAD (64 << 20)
#define LARGEST_FILE ((uint64_t)1 << 36)
#define LARGEST_CODE (1 << 28)
#define FEWEST_BUCKET_BITS 8
#define BUCKET_BITS_STEP 4
/* Only a map that was made to be slow has so many entries in a bucket that miss an address. */
#define LONGEST_SEARCH 4096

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
	if (!at || at == end || !size || size >= LARGEST_CODE)
		return NULL;
	entry->size = size;
	entry->name_hash = (uint32_t)XXH3_64bits(at, (size_t)(end - at));
	return at;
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

/*
 * Entries are indexed by their start, in buckets of 2^8 bytes, 2^12, and so on. Each goes into the
 * smallest size that it is not longer than, and so reaches no further than the next bucket.
 */
static uint64_t bucket_key(uint64_t address, unsigned bits)
{
	return address >> bits << 8 | bits;
}

static void index_entry(struct fg_jit_map *map, size_t index)
{
	struct fg_jit_entry *entry = &map->entries.items[index];
	unsigned bits = FEWEST_BUCKET_BITS;
	while (entry->size > UINT64_C(1) << bits)
		bits += BUCKET_BITS_STEP;
	uint64_t key = bucket_key(entry->start, bits);
	entry->earlier = (uint32_t)fg_map_get(&map->buckets, key);
	fg_map_put(&map->buckets, key, index + 1);
}

static void keep_latest(struct fg_jit_map *map, size_t count)
{
	if (count)
		memmove(map->entries.items, map->entries.items + map->entries.len - count,
			count * sizeof(*map->entries.items));
	map->entries.len = count;
	map->cut = true;
	fg_map_deinit(&map->buckets);
	for (size_t i = 0; i < count; i++)
		index_entry(map, i);
}

static void add_entry(struct fg_jit_map *map, struct fg_jit_entry entry)
{
	if (map->entries.len == MOST_ENTRIES)
		keep_latest(map, MOST_ENTRIES / 2);
	fg_vec_push(&map->entries, entry);
	index_entry(map, map->entries.len - 1);
}

/* What the entries that hold one address say. */
struct search {
	uint64_t address, unsure_from;
	const struct fg_jit_entry *latest, *latest_sure;
	bool differ; /* the unsure ones have several names */
};

static void search_bucket(const struct fg_jit_map *map, uint64_t key, struct search *search)
{
	uint64_t number = fg_map_get(&map->buckets, key);
	for (unsigned steps = 0; number; steps++) {
		const struct fg_jit_entry *entry = &map->entries.items[number - 1];
		number = entry->earlier;
		if (steps == LONGEST_SEARCH) {
			search->differ = true;
			return;
		}
		if (!fg_span_holds((struct fg_span){ entry->start, entry->size }, search->address))
			continue;
		if (entry->line < search->unsure_from) {
			if (!search->latest_sure || entry > search->latest_sure)
				search->latest_sure = entry;
			return;
		}
		search->differ |= search->latest && search->latest->name_hash != entry->name_hash;
		if (!search->latest || entry > search->latest)
			search->latest = entry;
	}
}

const struct fg_jit_entry *fg_jit_map_find(const struct fg_jit_map *map, uint64_t address,
					   uint64_t unsure_from, bool *ambiguous)
{
	struct search search = { address, unsure_from };
	for (unsigned bits = FEWEST_BUCKET_BITS; 1ULL << bits <= LARGEST_CODE;
	     bits += BUCKET_BITS_STEP) {
		search_bucket(map, bucket_key(address, bits), &search);
		search_bucket(map, bucket_key(address - (UINT64_C(1) << bits), bits), &search);
	}
	*ambiguous = search.differ || (search.latest && search.latest_sure &&
				       search.latest->name_hash != search.latest_sure->name_hash);
	return search.latest ?: search.latest_sure;
}

/* A last line without its newline may be half written, and waits for the next time. */
static void read_lines(struct fg_jit_map *map, uint64_t limit)
{
	FG_AUTO_FREE char *bytes = fg_realloc(NULL, CHUNK, 1);
	for (size_t size = CHUNK; size == CHUNK;) {
		size = fg_min(CHUNK, fg_sub_capped(limit, map->consumed));
		if (!fg_foreign_read(&map->file, map->consumed, bytes, size))
			break;
		const char *line = bytes;
		for (const char *end; (end = memchr(line, '\n', size - (size_t)(line - bytes)));
		     line = end + 1) {
			struct fg_jit_entry entry = { .line = map->consumed +
							      (size_t)(line - bytes) };
			if (!map->in_line && parse_line(line, end, &entry))
				add_entry(map, entry);
			map->in_line = false;
		}
		if (line == bytes && size == CHUNK) {
			map->in_line = true;
			line += size;
		}
		map->consumed += (size_t)(line - bytes);
	}
}

struct fg_jit_news fg_jit_map_read(struct fg_jit_map *map, struct fg_foreign *file)
{
	/* A rewrite can keep the size, and all that the hash samples. */
	bool rewritten = file->inode != map->file.inode ||
			 sample_hash(file, map->consumed) != map->hash ||
			 (map->file.open && file->size == map->file.size &&
			  file->modified != map->file.modified);
	struct fg_jit_news news = { .belated = rewritten || map->consumed < map->file.size };
	if (rewritten)
		fg_jit_map_deinit(map);
	news.from = map->consumed;
	fg_foreign_close(&map->file);
	map->file = *file;
	*file = (struct fg_foreign){ 0 };

	uint64_t limit = fg_min(map->file.size, LARGEST_FILE);
	map->cut |= limit < map->file.size;
	if (fg_sub_capped(limit, map->consumed) > MOST_UNREAD) {
		/* What is skipped may have replaced any earlier entry. */
		keep_latest(map, 0);
		map->consumed = limit - MOST_UNREAD;
		map->in_line = true;
	}
	read_lines(map, limit);
	map->hash = sample_hash(&map->file, map->consumed);
	news.any = rewritten || map->consumed > news.from;
	return news;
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
	struct fg_jit_entry now;
	const char *name = parse_line(line, end, &now);
	if (!name || now.start != entry->start || now.size != entry->size ||
	    (now.name_hash != entry->name_hash && end < line + size))
		return NULL;
	while (end > name && isspace((unsigned char)end[-1]))
		end--;
	return fg_strndup(name, (size_t)(end - name));
}

void fg_jit_map_deinit(struct fg_jit_map *map)
{
	fg_foreign_close(&map->file);
	fg_vec_deinit(&map->entries);
	fg_map_deinit(&map->buckets);
	*map = (struct fg_jit_map){ 0 };
}
