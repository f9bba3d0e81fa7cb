#include <fgtrace/render/layout.h>
#include <string.h>

/* One for each value of the first 16 bits of a positive double. */
#define RANKS (1U << 15)

struct measures {
	/* Each node's total, added up again, since the tree's own sums stop at UINT64_MAX. */
	double *weights;
	/* How well each node deserves room. No child outranks its parent; 0 is never kept. */
	uint16_t *ranks;
};

static void measures_deinit(struct measures *measures)
{
	free(measures->weights);
	free(measures->ranks);
}

static void weigh(const struct fg_tree *tree, const double *own_widths, double *weights)
{
	for (size_t i = tree->nodes.len; i-- > 0;) {
		const struct fg_node *node = &tree->nodes.items[i];
		weights[i] += own_widths ? own_widths[i] : (double)node->self;
		if (i)
			weights[node->parent] += weights[i];
	}
}

/* Positive doubles are ordered as their bits are. */
static uint16_t coarsen(double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	return (uint16_t)(bits >> 48);
}

/*
 * A frame's claim is its share of everything times its share of its process. By the first alone,
 * one busy process would take all the room and leave nothing to see on zooming into another.
 */
static void rank(const struct fg_tree *tree, const struct fg_layout_limits *limits,
		 struct measures *measures)
{
	const double *weights = measures->weights;
	FG_AUTO_FREE uint32_t *processes = fg_alloc(tree->nodes.len, sizeof(*processes));
	for (uint32_t i = 1; i < tree->nodes.len; i++) {
		uint32_t parent = tree->nodes.items[i].parent;
		processes[i] = parent ? processes[parent] : i;
		double share = weights[i] / weights[0];
		if (share <= 0 || share < limits->least)
			continue;
		double claim = share * (weights[i] / weights[processes[i]]);
		measures->ranks[i] = share >= limits->sure ? RANKS - 1 : coarsen(claim);
	}
	measures->ranks[0] = RANKS - 1;
}

static uint16_t lowest_rank_with_room(const uint16_t *ranks, size_t count, size_t room)
{
	FG_AUTO_FREE uint32_t *counts = fg_alloc(RANKS, sizeof(*counts));
	for (size_t i = 0; i < count; i++)
		counts[ranks[i]]++;
	uint16_t lowest = RANKS - 1;
	size_t kept = counts[lowest];
	while (lowest > 1 && kept + counts[lowest - 1] <= room)
		kept += counts[--lowest];
	return lowest;
}

/* The latest box of a row, and where its next child starts. */
struct open_box {
	size_t box;
	double next;
};

static void place(struct fg_layout *layout, const struct fg_tree *tree,
		  const struct measures *measures, uint16_t lowest)
{
	FG_AUTO_VEC FG_VEC(struct open_box) path = { 0 };
	const double *weights = measures->weights;
	fg_vec_push(&layout->boxes, (struct fg_box){ .width = 1 });
	fg_vec_push(&path, (struct open_box){ 0 });
	bool kept = true;
	for (uint32_t at = 0; (at = fg_tree_next(tree, at, kept));) {
		const struct fg_node *node = &tree->nodes.items[at];
		struct open_box *parent = &path.items[node->depth - 1];
		double start = parent->next;
		parent->next += weights[at];
		if (fg_tree_is_chart(tree))
			start += (double)tree->self_before.items[at];
		kept = measures->ranks[at] >= lowest;
		if (!kept) {
			struct fg_box *box = &layout->boxes.items[parent->box];
			box->omitted = fg_add_capped(box->omitted, node->total);
			continue;
		}
		*fg_vec_at(&path, node->depth) = (struct open_box){ layout->boxes.len, start };
		fg_vec_push(&layout->boxes, (struct fg_box){ .node = at,
							     .row = node->depth,
							     .start = start / weights[0],
							     .width = weights[at] / weights[0] });
	}
	layout->rows = (uint32_t)path.len;
}

void fg_layout_init(struct fg_layout *layout, const struct fg_tree *tree,
		    const struct fg_layout_limits *limits)
{
	*layout = (struct fg_layout){ 0 };
	size_t count = tree->nodes.len;
	FG_AUTO(measures_deinit) struct measures measures = { 0 };
	measures.weights = fg_alloc(count, sizeof(*measures.weights));
	measures.ranks = fg_alloc(count, sizeof(*measures.ranks));
	weigh(tree, limits->own_widths, measures.weights);
	if (measures.weights[0] <= 0)
		return;
	layout->weight = measures.weights[0] += limits->spare;
	rank(tree, limits, &measures);
	place(layout, tree, &measures, lowest_rank_with_room(measures.ranks, count, limits->room));
}

void fg_layout_deinit(struct fg_layout *layout)
{
	fg_vec_deinit(&layout->boxes);
}
