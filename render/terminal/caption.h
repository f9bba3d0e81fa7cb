/*
 * What is said in words beside a graph in a terminal. The caller frees the texts, which are raw.
 */
#pragma once

#include "outline.h"
#include <fgtrace/base/units.h>

struct fg_short_text fg_caption_weight(const struct fg_graph *graph, uint64_t weight);
/* "9.90 s from 980 samples in 10.0 s", and what was lost or cut. */
char *fg_caption_totals(const struct fg_graph *graph);
/* Why a graph without weight has none. */
char *fg_caption_empty(const struct fg_graph *graph);
/* A frame's weights and shares, and its kind. */
char *fg_caption_frame(const struct fg_outline *outline, uint32_t frame, uint32_t zoom);
