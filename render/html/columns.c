#include "columns.h"
#include "history.h"
#include <fgtrace/profile/diff.h>
#include <fgtrace/render/palette.h>
#include <math.h>

/* In the order of the file. */
enum column {
	FRAME_NAME,
	FRAME_KIND,
	FRAME_FILL, /* 0xRRGGBB, and LIGHT_INK */
	FRAME_OTHER_FILL,
	NODE_PARENT, /* how far back; nodes are in the order of a walk, without the root */
	NODE_FRAME,
	CELL_NODE, /* from the last cell's */
	CELL_TASK,
	CELL_STATE, /* twice the state, and 1 for the other palette */
	CELL_RUNS,
	RUN_FIRST, /* from the first bucket of the cell's last run */
	RUN_LENGTH,
	RUN_WEIGHT,
	/* How a run is drawn, as in struct fg_bucket_run. Each is in thousandths. */
	RUN_EXCESS, /* of its weight; twice that, less 1 if it is below zero */
	RUN_EARLY,  /* of its weight */
	RUN_REACH,  /* of a bucket, beyond the one before the run */
	CELL_GRAIN, /* what one of its samples weighs, for judging noise: four times its log2 */
	COLUMN_COUNT,
};

#define LIGHT_INK (1U << 24)

struct cell {
	uint32_t node, task, state, strand;
	float weight, samples; /* whose ratio is its grain */
};

struct encoder {
	struct fg_cell_visitor visitor;
	struct fg_html_tables *tables;
	const struct fg_graph *graph;
	const struct fg_history *history;
	struct fg_buffer columns[COLUMN_COUNT];
	struct fg_map frames;
	uint32_t *numbers; /* by node of the tree */
	FG_VEC(struct cell) cells;
	struct fg_runs runs; /* of the cell in hand */
	uint32_t last_node;
	struct fg_grain grain; /* of the whole graph */
};

static void put(struct encoder *encoder, enum column column, uint64_t value)
{
	fg_buffer_add_varint(&encoder->columns[column], value);
}

static uint32_t colour_of(const char *palette, enum fg_frame_kind kind, const char *name)
{
	uint32_t fill = fg_palette_fill(fg_palette_find(palette), kind, name);
	return fill | (fg_ink_for(fill) == FG_LIGHT_INK ? LIGHT_INK : 0);
}

static uint32_t find_frame(struct encoder *encoder, uint32_t at)
{
	const struct fg_graph *graph = encoder->graph;
	const struct fg_node *node = &graph->tree.nodes.items[at];
	/* Where whole stacks are in the other palette, their cells say so. A waker's frames do. */
	bool other = node->other && !graph->tree.nodes.items[0].other;
	uint64_t key = fg_pair(node->name, node->kind * 2 + other);
	uint64_t number = fg_map_get(&encoder->frames, key);
	if (number)
		return (uint32_t)number - 1;
	const char *name = fg_tree_name(&graph->tree, at);
	const char *other_palette = graph->other_palette;
	put(encoder, FRAME_NAME, fg_intern(&encoder->tables->names, name));
	put(encoder, FRAME_KIND, node->kind);
	put(encoder, FRAME_FILL,
	    colour_of(other ? other_palette : graph->palette, node->kind, name));
	put(encoder, FRAME_OTHER_FILL,
	    other_palette ? colour_of(other_palette, node->kind, name) : 0);
	fg_map_put(&encoder->frames, key, encoder->frames.len + 1);
	return (uint32_t)encoder->frames.len - 1;
}

static void put_nodes(struct encoder *encoder)
{
	const struct fg_tree *tree = &encoder->graph->tree;
	find_frame(encoder, 0);
	uint32_t count = 0;
	for (uint32_t at = 0; (at = fg_tree_next(tree, at, true));) {
		encoder->numbers[at] = ++count;
		put(encoder, NODE_PARENT, count - encoder->numbers[tree->nodes.items[at].parent]);
		put(encoder, NODE_FRAME, find_frame(encoder, at));
	}
}

static uint32_t place_of(const struct fg_bucket_run *run)
{
	return (uint32_t)run->first << 16 | run->length;
}

static int compare_runs(const void *a, const void *b)
{
	return fg_compare(place_of(a), place_of(b));
}

static uint64_t thousandths(double part, uint64_t whole)
{
	return (uint64_t)lround(fmin(1000 * part / (double)whole, INT32_MAX));
}

static void put_cover(struct encoder *encoder, const struct fg_bucket_run *run)
{
	uint64_t excess = thousandths(fabsf(run->excess), run->weight);
	uint64_t reach =
		run->reach > 0 ? thousandths(run->reach, encoder->history->buckets.width) : 0;
	put(encoder, RUN_EXCESS, 2 * excess - (excess && run->excess < 0));
	put(encoder, RUN_EARLY, thousandths(run->early, run->weight));
	put(encoder, RUN_REACH, fg_sub_capped(reach, 1000));
}

/* Writes a cell with the runs in hand, and leaves none. */
static void put_cell(struct encoder *encoder, const struct cell *cell)
{
	struct fg_runs *runs = &encoder->runs;
	fg_vec_sort(runs, compare_runs);
	size_t count = 0;
	unsigned last_first = 0;
	fg_vec_each(run, runs) {
		if (run != fg_vec_last(runs) && compare_runs(run, run + 1) == 0) {
			fg_bucket_run_add(run + 1, run);
			continue;
		}
		put(encoder, RUN_FIRST, run->first - last_first);
		put(encoder, RUN_LENGTH, run->length);
		put(encoder, RUN_WEIGHT, run->weight);
		put_cover(encoder, run);
		last_first = run->first;
		count++;
	}
	runs->len = 0;
	if (!count)
		return;
	put(encoder, CELL_NODE, cell->node - encoder->last_node);
	put(encoder, CELL_TASK, cell->task);
	put(encoder, CELL_STATE, cell->state);
	put(encoder, CELL_RUNS, count);
	double grain = fg_sample_weight(&encoder->grain, cell->weight, cell->samples);
	put(encoder, CELL_GRAIN, (uint64_t)lround(4 * log2(fmax(grain, 1))));
	encoder->last_node = cell->node;
}

static void put_cells_of_tree(struct encoder *encoder)
{
	const struct fg_graph *graph = encoder->graph;
	bool is_diff = graph->baseline.before;
	if (is_diff)
		encoder->grain =
			fg_noise_of(graph, graph->baseline.profile ?: graph->profile).after;
	uint32_t at = 0;
	do {
		uint64_t before = is_diff ? graph->baseline.nodes.items[at].self : 0;
		uint64_t self = graph->tree.nodes.items[at].self;
		if (before)
			fg_vec_push(&encoder->runs,
				    (struct fg_bucket_run){ 0, 1, .weight = before });
		if (self)
			fg_vec_push(&encoder->runs,
				    (struct fg_bucket_run){ is_diff, 1, .weight = self });
		struct cell cell = { .node = encoder->numbers[at] };
		if (is_diff) {
			struct fg_change own = fg_own_change_of(graph, at);
			cell.weight = (float)before + (float)self;
			cell.samples = (float)(own.before_samples + own.after_samples);
		}
		put_cell(encoder, &cell);
	} while ((at = fg_tree_next(&graph->tree, at, true)));
}

static uint32_t number_task(struct fg_html_tables *tables, uint32_t task)
{
	uint32_t *number = fg_vec_at(&tables->task_numbers, task);
	if (task && !*number) {
		fg_vec_push(&tables->tasks, task);
		*number = (uint32_t)tables->tasks.len;
	}
	return *number;
}

static void visit_cell(struct fg_cell_visitor *visitor, const struct fg_named_cell *cell)
{
	struct encoder *encoder = fg_container_of(visitor, struct encoder, visitor);
	const struct fg_history *history = encoder->history;
	uint32_t node = 0;
	for (size_t i = 0; i < cell->count; i++)
		node = fg_tree_child(&encoder->graph->tree, node, cell->frames[i].name);
	bool other = cell->count && cell->frames[0].other;
	for (uint32_t at = fg_history_first_strand(history, cell->series, cell->cell); at;
	     at = history->strands.items[at].next) {
		const struct fg_strand *strand = &history->strands.items[at];
		fg_vec_push(&encoder->cells,
			    (struct cell){ encoder->numbers[node],
					   number_task(encoder->tables, strand->task),
					   strand->state * 2 + other, at,
					   (float)(history->view->count_samples ? cell->samples
										: cell->weight),
					   (float)cell->samples });
	}
}

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left;
	const struct cell *b = right;
	return fg_compare(fg_pair(a->node, a->task), fg_pair(b->node, b->task))
		       ?: fg_compare(a->state, b->state);
}

/* Stacks that differ only in their addresses become one cell here. */
static void put_cells_of_history(struct encoder *encoder)
{
	const struct fg_history *history = encoder->history;
	encoder->visitor.by = history->view->by;
	encoder->grain.most = fg_heaviest_sample(encoder->graph);
	fg_tally_visit(history->tally, encoder->graph->name, &encoder->visitor);
	fg_vec_sort(&encoder->cells, compare_cells);
	fg_vec_each(cell, &encoder->cells) {
		fg_buckets_get(&history->buckets, cell->strand, &encoder->runs);
		if (cell == fg_vec_last(&encoder->cells) || compare_cells(cell, cell + 1) != 0) {
			put_cell(encoder, cell);
			continue;
		}
		cell[1].weight += cell->weight;
		cell[1].samples += cell->samples;
	}
}

void fg_html_add_section(struct fg_buffer *out, const void *bytes, size_t size)
{
	fg_buffer_add_varint(out, size);
	if (size)
		fg_buffer_add(out, bytes, size);
}

void fg_html_add_columns(struct fg_buffer *out, struct fg_html_tables *tables,
			 struct fg_graph *graph, const struct fg_history *history)
{
	struct encoder encoder = { { visit_cell, &graph->tree.names }, tables, graph, history };
	encoder.numbers = fg_alloc(graph->tree.nodes.len, sizeof(*encoder.numbers));
	put_nodes(&encoder);
	if (history)
		put_cells_of_history(&encoder);
	else
		put_cells_of_tree(&encoder);
	fg_array_each(column, encoder.columns) {
		fg_html_add_section(out, column->bytes, column->len);
		fg_buffer_deinit(column);
	}
	free(encoder.numbers);
	fg_map_deinit(&encoder.frames);
	fg_vec_deinit(&encoder.cells);
	fg_vec_deinit(&encoder.runs);
}

void fg_html_tables_deinit(struct fg_html_tables *tables)
{
	fg_strings_deinit(&tables->names);
	fg_vec_deinit(&tables->tasks);
	fg_vec_deinit(&tables->task_numbers);
}
