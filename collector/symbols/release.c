/*
 * Lets go of the files of processes that have gone, since an open file keeps its mount busy.
 *
 * A file is held on behalf of the one process through which it was opened. Another that has the
 * same code may have it through another mount, so it takes over only by opening the file anew.
 */
#include "image.h"

/* A server is not asked: a flush must not wait for it. */
static bool was_rewritten(const struct fg_image *image)
{
	struct fg_foreign now = image->elf.file;
	if (!image->functions.loaded || !now.open || now.served || !fg_foreign_update(&now))
		return false;
	return now.changed != image->elf.file.changed && !fg_elf_unchanged(&image->elf);
}

static struct fg_wanted wanted_for(const struct fg_image *image, const struct fg_mapped *mapped)
{
	struct fg_wanted wanted = fg_wanted_of(mapped);
	wanted.mapped.path = image->wanted.mapped.path;
	return wanted;
}

bool fg_image_keep(struct fg_image *image, const struct fg_mapped *mapped)
{
	if (image->kind != FG_IMAGE_FILE || image->mapped_by == FG_MAPPED_BY_OPENER)
		return true;
	if (image->same_as || (image->mapped_by == FG_MAPPED_BY_NONE && was_rewritten(image)))
		return false;
	if (mapped->address_space == image->wanted.mapped.address_space) {
		image->mapped_by = FG_MAPPED_BY_OPENER;
	} else if (image->mapped_by == FG_MAPPED_BY_NONE) {
		image->mapped_by = FG_MAPPED_BY_OTHER;
		image->other_mapping = wanted_for(image, mapped);
	}
	return true;
}

bool fg_image_is_held_for(const struct fg_image *image, uint64_t address_space)
{
	return image->held && image->wanted.mapped.address_space == address_space;
}

static void close_debug_file(struct fg_image *image)
{
	image->debug_closed = fg_symtab_needs(&image->functions.symtab, &image->functions.debug);
	fg_foreign_close(&image->functions.debug.file);
}

void fg_image_close(struct fg_image *image)
{
	fg_foreign_close(&image->elf.file);
	close_debug_file(image);
}

static void reopen_through_other(struct fg_image *image)
{
	const struct fg_mapped *old = &image->wanted.mapped;
	const struct fg_mapped *new = &image->other_mapping.mapped;
	bool same_file =
		old->inode == new->inode && old->major == new->major && old->minor == new->minor;
	image->wanted = image->other_mapping;
	image->failure = image->known ? 0 : image->failure;
	close_debug_file(image);
	/* Without privileges, a file that has been deleted cannot be opened again. */
	if (image->elf.file.open && fg_image_reopen(image) != 0 && !same_file)
		fg_image_close(image);
}

static void unlist_closed_files(struct fg_symbols *symbols)
{
	size_t count = 0;
	fg_vec_each(image, &symbols->held) {
		(*image)->held = (*image)->elf.file.open;
		if ((*image)->held)
			symbols->held.items[count++] = *image;
	}
	symbols->held.len = count;
}

void fg_symbols_release(struct fg_symbols *symbols)
{
	fg_jits_release(&symbols->jits);
	fg_finder_release(&symbols->finder);
	memset(symbols->recent_processes, 0, sizeof(symbols->recent_processes));
	fg_vec_each(each, &symbols->images) {
		struct fg_image *image = *each;
		if (image->mapped_by == FG_MAPPED_BY_OTHER)
			reopen_through_other(image);
		else if (image->mapped_by == FG_MAPPED_BY_NONE && image->kind == FG_IMAGE_FILE)
			fg_image_close(image);
		image->mapped_by = FG_MAPPED_BY_NONE;
	}
	unlist_closed_files(symbols);
}

/* The failure to open its file may have been a passing one, and `same_as` may have been freed. */
static void allow_retry(struct fg_image *image)
{
	image->same_as = NULL;
	image->failure = 0;
	image->attempts = 0;
}

static void prune_images(struct fg_symbols *symbols, const struct fg_map *mapped)
{
	FG_AUTO(fg_map_deinit) struct fg_map unused = { 0 };
	struct fg_map path_numbers = { 0 };
	size_t count = 0;
	fg_vec_each(each, &symbols->images) {
		struct fg_image *image = *each;
		if (!fg_map_get(mapped, (uintptr_t)image) &&
		    image->last_used <= symbols->pruned_at) {
			fg_map_put_pointer(&unused, (uintptr_t)image, image);
			fg_image_close(image);
			continue;
		}
		allow_retry(image);
		uint64_t path = fg_image_path_hash(image);
		fg_map_put(&path_numbers, path, fg_map_get(&symbols->path_numbers, path));
		symbols->images.items[count++] = image;
	}
	symbols->images.len = count;
	symbols->pruned_at = symbols->clock;
	fg_map_deinit(&symbols->path_numbers);
	symbols->path_numbers = path_numbers;

	struct fg_map by_identity = { 0 };
	fg_map_each(slot, &symbols->by_identity)
		if (!fg_map_get(&unused, slot->value))
			fg_map_put(&by_identity, slot->key, slot->value);
	fg_map_deinit(&symbols->by_identity);
	symbols->by_identity = by_identity;
	unlist_closed_files(symbols);
	memset(symbols->recent_processes, 0, sizeof(symbols->recent_processes));
	fg_map_each(slot, &unused)
		fg_image_destroy(fg_map_slot_pointer(slot));
}

void fg_symbols_next_segment(struct fg_symbols *symbols, const struct fg_map *mapped)
{
	fg_symbol_rows_deinit(&symbols->rows);
	fg_symbol_rows_init(symbols);
	prune_images(symbols, mapped);
	symbols->most_held = fg_most_held();
}
