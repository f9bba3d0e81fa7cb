#include "graft.h"

static const struct fg_frame *leaf_frame(struct fg_graft *graft, uint32_t stack, uint32_t deepest)
{
	struct fg_framer *framer = graft->framer;
	uint32_t location = framer->profile->stacks.items[stack].location;
	if (!fg_vec_at(&graft->frames, location)->name) {
		framer->path.len = 0;
		fg_framer_add_stack(framer, deepest);
		fg_vec_each(frame, &framer->path)
			*fg_vec_at(&graft->frames, frame->location) = *frame;
	}
	return &graft->frames.items[location];
}

uint32_t fg_graft_stack(struct fg_graft *graft, uint32_t base, uint32_t stack)
{
	const struct fg_stack *rows = graft->framer->profile->stacks.items;
	/* A row's callers come before it. */
	const struct fg_grafted *known = fg_vec_at(&graft->stacks, stack) - stack;
	uint32_t at = stack;
	for (; at && !(known[at].node && known[at].base == base); at = rows[at].parent)
		fg_vec_push(&graft->pending, at);
	uint32_t node = at ? known[at].node : base;
	while (graft->pending.len) {
		at = graft->pending.items[--graft->pending.len];
		node = fg_tree_grow(graft->tree, node, leaf_frame(graft, at, stack));
		graft->stacks.items[at] = (struct fg_grafted){ base, node };
	}
	return node;
}

void fg_graft_deinit(struct fg_graft *graft)
{
	fg_vec_deinit(&graft->frames);
	fg_vec_deinit(&graft->stacks);
	fg_vec_deinit(&graft->pending);
}
