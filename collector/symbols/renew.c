#include "renew.h"
#include "image.h"

static void forget_names(struct fg_functions *functions)
{
	fg_vec_each(symbol, &functions->symtab.symbols)
		symbol->text = 0;
	fg_vec_each(function, &functions->go.functions)
		function->text = 0;
}

/* An image keeps its shown path, and so its namesakes must go on being counted. */
static void renew_image(struct fg_image *image, const struct fg_profile *old,
			struct fg_map *namesakes)
{
	struct fg_symbols *symbols = image->symbols;
	forget_names(&image->functions);
	image->unnamed.len = 0;
	image->same_as = NULL;
	/* What kept the file from being opened may have passed. */
	image->failure = 0;
	image->attempts = 0;
	image->trouble = (struct fg_trouble){ 0 };
	if (!image->shown_path)
		return;
	const char *path = image->wanted.mapped.path;
	uint64_t count =
		fg_map_get(&symbols->namesakes, fg_strings_find(&old->strings, path, strlen(path)));
	fg_map_put(namesakes, fg_profile_intern(symbols->profile, path), count);
	image->shown_path =
		fg_profile_intern(symbols->profile, fg_profile_text(old, image->shown_path));
}

static void drop_references(struct fg_symbols *symbols, const struct fg_map *kept)
{
	struct fg_map by_identity = { 0 };
	fg_map_each(slot, &symbols->by_identity)
		if (fg_map_get(kept, slot->value))
			fg_map_put(&by_identity, slot->key, slot->value);
	fg_map_deinit(&symbols->by_identity);
	symbols->by_identity = by_identity;

	size_t count = 0;
	fg_vec_each(image, &symbols->held)
		if (fg_map_get(kept, (uintptr_t)*image))
			symbols->held.items[count++] = *image;
	symbols->held.len = count;
	memset(symbols->sightings, 0, sizeof(symbols->sightings));
}

void fg_symbols_renew(struct fg_symbols *symbols, const struct fg_profile *old,
		      const struct fg_map *mapped, struct fg_symbols_age *age)
{
	FG_AUTO(fg_map_deinit) struct fg_map kept = { 0 };
	FG_AUTO(fg_map_deinit) struct fg_map jits = { 0 };
	fg_vec_each(image, &symbols->images)
		if (fg_map_get(mapped, (uintptr_t)*image) || (*image)->last_used > age->images)
			fg_map_put(&kept, (uintptr_t)*image, 1);
	drop_references(symbols, &kept);

	struct fg_map namesakes = { 0 };
	size_t count = 0;
	fg_vec_each(each, &symbols->images) {
		struct fg_image *image = *each;
		if (!fg_map_get(&kept, (uintptr_t)image)) {
			fg_image_destroy(image);
			continue;
		}
		renew_image(image, old, &namesakes);
		fg_map_put(&jits, (uintptr_t)image->jit, 1);
		symbols->images.items[count++] = image;
	}
	symbols->images.len = count;
	fg_map_deinit(&symbols->namesakes);
	symbols->namesakes = namesakes;

	fg_jits_renew(&symbols->jits, &jits);
	fg_kernel_names_renew(&symbols->kernel);
	symbols->most_held = fg_most_held();
	fg_troubles_deinit(&symbols->troubles);
	*age = (struct fg_symbols_age){ symbols->clock };
}
