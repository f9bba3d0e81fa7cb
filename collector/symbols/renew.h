/*
 * Lets the symbols go on into a profile that has been begun afresh, with the tables that they have
 * loaded and without the images that nothing needs any more.
 */
#pragma once

#include <fgtrace/collector/symbols.h>

/* When the last renewal was, on the symbols' own clock. Zero it before the first. */
struct fg_symbols_age {
	uint64_t images;
};

/*
 * `old` is what the profile held before, and `mapped` has the address of each image that a mapping
 * points to as a key. Any other is freed, unless it has been mapped since the last renewal.
 */
void fg_symbols_renew(struct fg_symbols *symbols, const struct fg_profile *old,
		      const struct fg_map *mapped, struct fg_symbols_age *age);
