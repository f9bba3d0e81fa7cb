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
	if (image->kind != FG_IMAGE_FILE || image->keeper == FG_KEPT_BY_OPENER)
		return true;
	if (image->same_as || (image->keeper == FG_KEPT_BY_NONE && was_rewritten(image)))
		return false;
	if (mapped->address_space == image->wanted.mapped.address_space) {
		image->keeper = FG_KEPT_BY_OPENER;
	} else if (image->keeper == FG_KEPT_BY_NONE) {
		image->keeper = FG_KEPT_BY_HEIR;
		image->heir = wanted_for(image, mapped);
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

static void pass_on(struct fg_image *image)
{
	const struct fg_mapped *old = &image->wanted.mapped;
	const struct fg_mapped *new = &image->heir.mapped;
	bool same_file =
		old->inode == new->inode && old->major == new->major && old->minor == new->minor;
	image->wanted = image->heir;
	image->failure = image->known ? 0 : image->failure;
	close_debug_file(image);
	/* Without privileges, a file that has been deleted cannot be opened again. */
	if (image->elf.file.open && fg_image_reopen(image) != 0 && !same_file)
		fg_image_close(image);
}

void fg_symbols_release(struct fg_symbols *symbols)
{
	fg_jits_release(&symbols->jits);
	fg_finder_release(&symbols->finder);
	memset(symbols->sightings, 0, sizeof(symbols->sightings));
	fg_vec_each(each, &symbols->images) {
		struct fg_image *image = *each;
		if (image->keeper == FG_KEPT_BY_HEIR)
			pass_on(image);
		else if (image->keeper == FG_KEPT_BY_NONE && image->kind == FG_IMAGE_FILE)
			fg_image_close(image);
		image->keeper = FG_KEPT_BY_NONE;
	}
	size_t count = 0;
	fg_vec_each(image, &symbols->held) {
		(*image)->held = (*image)->elf.file.open;
		if ((*image)->held)
			symbols->held.items[count++] = *image;
	}
	symbols->held.len = count;
}
