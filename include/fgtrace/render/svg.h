/*
 * Draws a graph as one self-contained, interactive SVG file.
 */
#pragma once

#include <fgtrace/profile/graph.h>
#include <stdio.h>

/* The same graph always gives the same bytes. The caller checks the stream for errors. */
void fg_svg_write(FILE *out, const struct fg_graph *graph);
