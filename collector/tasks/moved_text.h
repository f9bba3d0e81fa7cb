/*
 * Some servers copy their text to huge pages, and map the copy where the file was. It then looks
 * like generated code, but is named and unwound by the file.
 */
#pragma once

#include "maps.h"

/* Whether a mapping is of anonymous memory, or of a file that may stand for that. */
bool fg_may_be_moved_text(const struct fg_mapped *mapped);
/*
 * For `maps` as parsed from `text`, the contents of /proc/PID/maps: puts each file back in the
 * place of the copies of its text, with the state FG_MAPPING_RESIZED. Of `owner`, only the members
 * that describe the process are used.
 */
void fg_maps_find_moved_text(struct fg_maps *maps, const char *text, struct fg_symbols *symbols,
			     const struct fg_mapped *owner);
