/*
 * Keeps the tables of large binaries from overshooting the recorder's memory budget.
 */
#include "image.h"
#include <fgtrace/base/text.h>

/* Tables this small are always read: without libc's, no stack would be whole. */
#define ALWAYS_FITS (UINT64_C(1) << 20)

/* The kernel's symbols and the queue will take this much, if they have not yet. */
#define LEAST_USED (UINT64_C(10) << 20)
/* A remote reader's stack, and its own copy of the data that the dynamic linker has written to. */
#define READER_MEMORY (UINT64_C(2) << 20)

uint64_t fg_symbols_children_memory(const struct fg_symbols *symbols)
{
	return symbols->finder.remote_readers.all.len * READER_MEMORY;
}

void fg_symbols_limit_memory(struct fg_symbols *symbols, uint64_t most)
{
	symbols->most_memory = most;
	symbols->memory_reviews++;
}

/* These sections are held whole, or as tables of about their size. Sorting one takes a copy. */
static uint64_t size_of_tables(struct fg_elf *elf)
{
	fg_elf_load_sections(elf);
	uint64_t size = 0;
	fg_vec_each(section, &elf->sections) {
		if (section->type == SHT_SYMTAB || section->type == SHT_DYNSYM)
			size = fg_add_capped(size, fg_scale(section->size, 3, 2));
		else if (fg_starts_with(section->name, ".eh_frame"))
			size = fg_add_capped(size, section->size);
	}
	return size;
}

bool fg_image_fits_in_memory(struct fg_image *image)
{
	const struct fg_symbols *symbols = image->symbols;
	if (!symbols->most_memory || image->fits_in_memory)
		return true;
	if (image->refused_at == symbols->memory_reviews)
		return false;
	uint64_t size = size_of_tables(&image->elf);
	image->fits_in_memory =
		size <= ALWAYS_FITS ||
		size <= fg_sub_capped(symbols->most_memory, fg_max(fg_memory_used(), LEAST_USED));
	image->refused_at = image->fits_in_memory ? 0 : symbols->memory_reviews;
	return image->fits_in_memory;
}
