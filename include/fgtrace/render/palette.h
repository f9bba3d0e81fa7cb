/*
 * The colours of frames, for any kind of picture. Palettes are static.
 *
 * A colour is 0xRRGGBB, and depends on the palette and the frame's kind and name alone.
 */
#pragma once

#include <fgtrace/profile/tree.h>

#define FG_DARK_INK 0x14110fU
#define FG_LIGHT_INK 0xffffffU

struct fg_palette;

/* "hot" for NULL, and for a name that is not known. */
const struct fg_palette *fg_palette_find(const char *name);
uint32_t fg_palette_fill(const struct fg_palette *palette, enum fg_frame_kind kind,
			 const char *name);
/* The colour in the middle of those that a kind's frames get, for a legend. */
uint32_t fg_palette_swatch(const struct fg_palette *palette, enum fg_frame_kind kind);
/* `part` is in 255ths. */
uint32_t fg_colour_mix(uint32_t from, uint32_t to, unsigned part);
/* Reads "rgb(R,G,B)" or "#RRGGBB", and returns what follows; NULL if it is neither. */
const char *fg_colour_parse(const char *text, uint32_t *colour);
/* Whichever of the two inks is easier to read on a fill. */
uint32_t fg_ink_for(uint32_t fill);

static inline unsigned fg_red(uint32_t colour)
{
	return colour >> 16 & 0xff;
}

static inline unsigned fg_green(uint32_t colour)
{
	return colour >> 8 & 0xff;
}

static inline unsigned fg_blue(uint32_t colour)
{
	return colour & 0xff;
}
