/*
 * The functions that a compiler inlined at given addresses, from DWARF. The caller owns the sites.
 */
#pragma once

#include "debug_files.h"

struct fg_inline_site {
	uint64_t address;
	uint32_t location;
	struct fg_ids inlined; /* ids in the strings, outermost first */
	uint64_t owner;	       /* the entry of the function that it is in; 0 if none was found */
	bool cut;	       /* an inlined function had no name, so none inside it is listed */
};

struct fg_sites {
	struct fg_inline_site *items;
	size_t len, cap;
};

/*
 * Fills in sites that are sorted by address. `dirs` is searched for a file that dwz split off.
 * Returns false if the DWARF, or that file, cannot be read.
 */
bool fg_inlines_find(struct fg_elf *debug, struct fg_debug_dirs *dirs, struct fg_sites *sites,
		     struct fg_strings *strings);
