#include "moved_text.h"
#include "../symbols/image.h"
#include <sys/mman.h>
#include <unistd.h>

struct copies {
	struct fg_mapped *items;
	size_t len, cap;
};

bool fg_may_be_moved_text(const struct fg_mapped *mapped)
{
	return !*mapped->path || fg_starts_with(mapped->path, "//anon") ||
	       fg_starts_with(mapped->path, "[anon") || fg_ends_with(mapped->path, FG_DELETED);
}

/*
 * What the loader has added to the file's addresses, if `data` is its mapping of a segment that
 * follows code. A mapping of the code itself would prove nothing: V8 maps its own a second time,
 * among the code that it generates.
 */
static bool find_load_bias(const struct fg_elf *elf, const struct fg_mapped *data, uint64_t *bias)
{
	for (size_t i = 1; i < elf->segments.len; i++) {
		const struct fg_elf_segment *segment = &elf->segments.items[i];
		uint64_t into_page = segment->offset - data->offset;
		*bias = data->start + into_page - segment->address;
		if (segment[-1].code && !segment->code && into_page < (uint64_t)getpagesize())
			return true;
	}
	return false;
}

static void restore(struct fg_maps *maps, const struct fg_mapped *copy, const struct fg_elf *elf,
		    const struct fg_mapped *data)
{
	uint64_t page = (uint64_t)getpagesize();
	uint64_t bias;
	if (!find_load_bias(elf, data, &bias))
		return;
	fg_vec_each(segment, &elf->segments) {
		uint64_t start = bias + segment->address;
		struct fg_mapped text = *data;
		text.start = fg_max(copy->start, start / page * page);
		text.end = fg_min(copy->end, (start + segment->size + page - 1) / page * page);
		text.offset = segment->offset + text.start - start;
		struct fg_mapping *added = segment->code ? fg_maps_add(maps, &text) : NULL;
		if (added)
			added->state = FG_MAPPING_RESIZED;
	}
}

void fg_maps_find_moved_text(struct fg_maps *maps, const char *text, struct fg_symbols *symbols,
			     const struct fg_mapped *owner)
{
	FG_AUTO_FREE char *lines = fg_strdup(text);
	FG_AUTO_VEC struct copies copies = { 0 }; /* the candidates since the last file's data */
	for (char *rest = lines; rest;) {
		struct fg_mapped line;
		int protection = fg_maps_parse_line(strsep(&rest, "\n"), &line);
		if (protection & PROT_EXEC && fg_may_be_moved_text(&line))
			fg_vec_push(&copies, line);
		if (protection != PROT_READ || !line.inode)
			continue;
		line.pid = owner->pid;
		line.address_space = owner->address_space;
		line.program = owner->program;
		line.ancestors = owner->ancestors;
		const struct fg_image *image = NULL;
		fg_vec_each(copy, &copies) {
			/* A file that begins here has no text below; a deleted one has its own. */
			if (!line.offset || copy->inode == line.inode)
				continue;
			image = image ?: fg_symbols_image(symbols, &line);
			restore(maps, copy, &image->elf, &line);
		}
		copies.len = 0;
	}
}
