/*
 * Many small allocations that never move and are freed together. A zeroed arena is empty.
 */
#pragma once

#include <stddef.h>

struct fg_arena {
	struct fg_arena_block *blocks;
	char *next;
	size_t left;
};

/* Zeroed, and aligned to 8 bytes. */
void *fg_arena_alloc(struct fg_arena *arena, size_t size);
/* A copy with a NUL after it. */
char *fg_arena_copy(struct fg_arena *arena, const void *bytes, size_t size);
void fg_arena_deinit(struct fg_arena *arena);
