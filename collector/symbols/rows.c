/*
 * The part of the symbols that belongs to one segment: the numbers of its profile's rows.
 */
#include "image.h"

void fg_symbol_rows_init(struct fg_symbols *symbols)
{
	symbols->rows = (struct fg_symbol_rows){
		.names.strings = &symbols->profile->strings,
		.unusable_files.profile = symbols->profile,
	};
}

void fg_symbol_rows_deinit(struct fg_symbol_rows *rows)
{
	fg_map_each(slot, &rows->by_image) {
		struct fg_image_rows *image = fg_map_slot_pointer(slot);
		fg_vec_deinit(&image->unnamed);
		free(image);
	}
	fg_map_deinit(&rows->by_image);
	fg_function_names_deinit(&rows->names);
	fg_kernel_rows_deinit(&rows->kernel);
	fg_jit_rows_deinit(&rows->jits);
	fg_unusable_files_deinit(&rows->unusable_files);
}

struct fg_image_rows *fg_image_rows(const struct fg_image *image)
{
	struct fg_map *by_image = &image->symbols->rows.by_image;
	if (!fg_map_get(by_image, (uintptr_t)image))
		fg_map_put_pointer(by_image, (uintptr_t)image, fg_new(struct fg_image_rows));
	return fg_map_get_pointer(by_image, (uintptr_t)image);
}
