#include "graft.h"

static const struct fg_frame *leaf_frame(struct fg_graft *graft, uint32_t stack, uint32_t deepest)
{
	struct fg_framer *framer = graft->framer;
	uint32_t location = framer->profile->stacks.items[stack].location;
	const struct fg_frame *leaf = fg_sparse_at(&graft->frames, location);
	if (!leaf->name) {
		framer->path.len = 0;
		fg_framer_add_stack(framer, deepest);
		fg_vec_each(frame, &framer->path)
			*fg_sparse_at(&graft->frames, frame->location) = *frame;
	}
	return leaf;
}

uint32_t fg_graft_stack(struct fg_graft *graft, uint32_t base, uint32_t stack)
{
	const struct fg_stack *rows = graft->framer->profile->stacks.items;
	uint32_t node = base;
	for (uint32_t at = stack; at; at = rows[at].parent) {
		const struct fg_grafted *known = fg_sparse_at(&graft->stacks, at);
		if (known->node && known->base == base) {
			node = known->node;
			break;
		}
		fg_vec_push(&graft->pending, at);
	}
	while (graft->pending.len) {
		uint32_t at = graft->pending.items[--graft->pending.len];
		node = fg_tree_grow(graft->tree, node, leaf_frame(graft, at, stack));
		*fg_sparse_at(&graft->stacks, at) = (struct fg_grafted){ base, node };
	}
	return node;
}

void fg_graft_deinit(struct fg_graft *graft)
{
	fg_sparse_deinit(&graft->frames);
	fg_sparse_deinit(&graft->stacks);
	fg_vec_deinit(&graft->pending);
}
