#include <fgtrace/base/arena.h>
#include <fgtrace/base/memory.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_BLOCK 1024
#define LARGEST_BLOCK ((size_t)256 * 1024)

struct fg_arena_block {
	struct fg_arena_block *older;
	size_t size;
	char bytes[];
};

void *fg_arena_alloc(struct fg_arena *arena, size_t size)
{
	size = fg_max((size + 7) & ~(size_t)7, 8);
	if (size > arena->left) {
		size_t usual = arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK;
		size_t block_size = fg_max(size, fg_min(usual, LARGEST_BLOCK));
		struct fg_arena_block *block = fg_alloc(1, sizeof(*block) + block_size);
		block->older = arena->blocks;
		block->size = block_size;
		*arena = (struct fg_arena){ block, block->bytes, block_size };
	}
	void *memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

char *fg_arena_copy(struct fg_arena *arena, const void *bytes, size_t size)
{
	char *copy = fg_arena_alloc(arena, size + 1);
	return size ? memcpy(copy, bytes, size) : copy;
}

void fg_arena_deinit(struct fg_arena *arena)
{
	while (arena->blocks) {
		struct fg_arena_block *block = arena->blocks;
		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct fg_arena){ 0 };
}
