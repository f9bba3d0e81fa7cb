/*
 * Takes lines of folded stacks apart: "root;caller;callee COUNT", or with two counts. The text is
 * borrowed.
 */
#pragma once

#include "lines.h"

/* In units of 10^-FG_MOST_DECIMALS. Sums of these cannot overflow. */
typedef unsigned __int128 fg_folded_count;

/* Takes the count, and the blanks before it, off the end of a line. False if it has none. */
bool fg_folded_take_count(struct fg_line *line, fg_folded_count *count);
/* The size of a stack's first frame. */
size_t fg_folded_frame_size(const char *stack, size_t size);
/* Blank, or a comment. */
bool fg_folded_is_idle(struct fg_line line);
