/*
 * Colours that stay with their names from one graph to the next: flamegraph.pl's palette.map.
 */
#pragma once

#include <fgtrace/base/strings.h>
#include <fgtrace/base/text.h>
#include <stdio.h>

/* Owns all of it. A zeroed one is empty. */
struct fg_colour_map {
	struct fg_strings keys;	   /* "NAME->", as in the file */
	struct fg_ids colours;	   /* by key */
	size_t inherited;	   /* the keys up to this one were read */
	struct fg_words odd_lines; /* not understood, and written back as they are */
	size_t first_odd_line;	   /* its number */
};

/* Reads lines of "NAME->rgb(R,G,B)". */
void fg_colour_map_read(struct fg_colour_map *map, const char *text);
/* The colour that a name has; if it has none, it gets the one that is offered. */
uint32_t fg_colour_map_settle(struct fg_colour_map *map, const char *name, uint32_t offered);
/* Sorted. The caller checks the stream for errors. */
void fg_colour_map_write(const struct fg_colour_map *map, FILE *out);
void fg_colour_map_deinit(struct fg_colour_map *map);
