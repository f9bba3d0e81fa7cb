#include <fgtrace/base/text.h>
#include <fgtrace/profile/formats.h>
#include <inttypes.h>
#include <string.h>

static void add_name(struct fg_buffer *line, const struct fg_tree *tree, uint32_t node)
{
	size_t from = line->len;
	fg_add_printable(line, fg_tree_name(tree, node));
	bool task = tree->nodes.items[node].kind == FG_FRAME_TASK;
	for (char *at = line->bytes + from; at < line->bytes + line->len; at++) {
		if (*at == ';')
			*at = ':';
		else if (*at == ' ' && task)
			*at = '_';
	}
}

struct line {
	char *stack;
	uint64_t weight;
};

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->stack, ((const struct line *)b)->stack);
}

void fg_folded_write(FILE *out, const struct fg_graph *graph)
{
	const struct fg_tree *tree = &graph->tree;
	FG_AUTO(fg_arena_deinit) struct fg_arena arena = { 0 };
	FG_AUTO_VEC FG_VEC(struct line) lines = { 0 };
	FG_AUTO_VEC FG_VEC(size_t) size_at_depth = { 0 };
	FG_AUTO_BUFFER struct fg_buffer path = { 0 };
	for (uint32_t at = fg_tree_next(tree, 0, true); at; at = fg_tree_next(tree, at, true)) {
		const struct fg_node *node = &tree->nodes.items[at];
		path.len = *fg_vec_at(&size_at_depth, node->depth - 1);
		if (node->depth > 1)
			fg_buffer_add_char(&path, ';');
		add_name(&path, tree, at);
		*fg_vec_at(&size_at_depth, node->depth) = path.len;
		if (node->self)
			fg_vec_push(&lines,
				    (struct line){ fg_arena_copy(&arena, path.bytes, path.len),
						   node->self });
	}

	/* Names that differ can be spelt the same here, and then their lines are one. */
	fg_vec_sort(&lines, compare_lines);
	fg_vec_each(line, &lines) {
		if (line != fg_vec_last(&lines) && compare_lines(line, line + 1) == 0)
			line[1].weight = fg_add_capped(line[1].weight, line->weight);
		else
			fprintf(out, "%s %" PRIu64 "\n", line->stack, line->weight);
	}
}
