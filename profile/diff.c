#include <fgtrace/profile/diff.h>

static uint64_t times(uint64_t weight, uint64_t factor)
{
	return fg_scale(weight, factor, 1);
}

/* What turns weights with some decimals into weights with more. */
static uint64_t widening(unsigned from, unsigned to)
{
	return fg_power_of_ten((unsigned)fg_sub_capped(to, from));
}

static void widen(struct fg_graph *graph, unsigned decimals)
{
	uint64_t factor = widening(graph->decimals, decimals);
	if (factor == 1)
		return;
	graph->decimals = decimals;
	fg_vec_each(node, &graph->tree.nodes) {
		node->total = times(node->total, factor);
		node->self = times(node->self, factor);
		node->other = times(node->other, factor);
	}
	struct fg_quality *quality = &graph->quality;
	quality->complete = times(quality->complete, factor);
	quality->truncated = times(quality->truncated, factor);
	quality->broken = times(quality->broken, factor);
	fg_vec_each(blame, &quality->blames) {
		blame->broken = times(blame->broken, factor);
		blame->unnamed = times(blame->unnamed, factor);
	}
}

static void add_frames(struct fg_graph *after, const struct fg_graph *before)
{
	struct fg_tree *tree = &after->tree;
	const struct fg_tree *old = &before->tree;
	uint64_t factor = widening(before->decimals, after->decimals);
	FG_AUTO_FREE uint32_t *twins = fg_alloc(old->nodes.len, sizeof(*twins));
	for (uint32_t at = 0; at < old->nodes.len; at++) {
		const struct fg_node *node = &old->nodes.items[at];
		struct fg_frame frame = { fg_intern(&tree->names, fg_tree_name(old, at)),
					  node->kind };
		if (at)
			twins[at] = fg_tree_grow(tree, twins[node->parent], &frame);
		*fg_vec_at(&after->baseline.nodes, twins[at]) =
			(struct fg_before){ times(node->total, factor), times(node->self, factor),
					    node->samples };
	}
	fg_vec_at(&after->baseline.nodes, tree->nodes.len - 1);
	fg_tree_sort(tree);
}

void fg_graph_compare(struct fg_graph *after, const struct fg_graph *before,
		      const char *before_label, const char *after_label, bool raw)
{
	widen(after, before->decimals);
	struct fg_baseline *baseline = &after->baseline;
	fg_vec_deinit(&baseline->nodes);
	*baseline = (struct fg_baseline){ before_label, after_label, 1, "raw", before->window_ns };
	baseline->profile = before->profile;
	baseline->name = before->name;
	add_frames(after, before);
	after->estimated |= before->estimated;
	after->summed |= before->summed;

	uint64_t total_before = baseline->nodes.items[0].total;
	if (!raw && before->window_ns && after->window_ns) {
		baseline->basis = "per second";
		baseline->scale = fg_share(after->window_ns, before->window_ns);
	} else if (!raw && total_before && fg_graph_total(after)) {
		baseline->basis = "as shares";
		baseline->scale = fg_share(fg_graph_total(after), total_before);
	}
}

struct fg_change fg_change_of(const struct fg_graph *diff, uint32_t node)
{
	const struct fg_before *before = &diff->baseline.nodes.items[node];
	const struct fg_node *after = &diff->tree.nodes.items[node];
	return (struct fg_change){ (double)before->total * diff->baseline.scale,
				   (double)after->total, (double)before->samples,
				   (double)after->samples };
}

struct fg_change fg_own_change_of(const struct fg_graph *diff, uint32_t node)
{
	const struct fg_before *before = diff->baseline.nodes.items;
	const struct fg_node *after = diff->tree.nodes.items;
	uint64_t before_samples = before[node].samples;
	uint64_t after_samples = after[node].samples;
	for (uint32_t at = after[node].first_child; at; at = after[at].next_sibling) {
		before_samples = fg_sub_capped(before_samples, before[at].samples);
		after_samples = fg_sub_capped(after_samples, after[at].samples);
	}
	return (struct fg_change){ (double)before[node].self * diff->baseline.scale,
				   (double)after[node].self, (double)before_samples,
				   (double)after_samples };
}
