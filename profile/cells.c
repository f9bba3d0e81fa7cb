#include "cells.h"
#include "quality.h"
#include <fgtrace/profile/frames.h>

uint32_t fg_cells_add(struct fg_cells *cells, const struct fg_cell_key *key, uint64_t weight)
{
	if (!weight)
		return 0;
	uint32_t id = fg_intern_bytes(&cells->keys, key, sizeof(*key));
	struct fg_cell *cell = fg_vec_at(&cells->sums, id);
	cell->weight = fg_add_capped(cell->weight, weight);
	cell->samples++;
	return id;
}

void fg_cells_add_labelled(struct fg_cells *cells, const struct fg_cells *others, uint32_t label)
{
	for (uint32_t id = 1; id < others->sums.len; id++) {
		struct fg_cell_key key = *(const struct fg_cell_key *)fg_string(&others->keys, id);
		key.shape = FG_CELL_MATCH;
		key.waker = label;
		*fg_vec_at(&cells->sums, fg_intern_bytes(&cells->keys, &key, sizeof(key))) =
			others->sums.items[id];
	}
}

void fg_cells_deinit(struct fg_cells *cells)
{
	fg_strings_deinit(&cells->keys);
	fg_vec_deinit(&cells->sums);
}

static void add_waker(struct fg_framer *framer, enum fg_grouping by, const struct fg_cell_key *key)
{
	/* The CPU in the key is the waiter's; the waker's is not recorded. */
	if (by == FG_BY_CPU)
		by = FG_BY_PROCESS;
	if (key->by_interrupt)
		fg_framer_add(framer, "[interrupt]", FG_FRAME_TASK);
	else if (key->waker)
		fg_framer_add_task(framer, by, key->waker, key->cpu);
	else
		fg_framer_add(framer, "[no waker seen]", FG_FRAME_MARKER);
	fg_framer_add_stack(framer, key->waker_stack);
}

static void add_state(struct fg_framer *framer, enum fg_state state)
{
	FG_AUTO_FREE char *name = fg_format("[%s]", fg_state_name(state));
	fg_framer_add(framer, name, FG_FRAME_STATE);
}

static void use_other_palette(struct fg_framer *framer, size_t from)
{
	for (; from < framer->path.len; from++)
		framer->path.items[from].other = true;
}

static void add_frames(struct fg_framer *framer, enum fg_grouping by, const struct fg_cell_key *key)
{
	if (key->shape == FG_CELL_WAKER) {
		add_waker(framer, by, key);
		return;
	}
	fg_framer_add_task(framer, by, key->task, key->cpu);
	fg_framer_add_stack(framer, key->stack);
	if (key->shape == FG_CELL_MATCH)
		fg_framer_add(framer, fg_profile_text(framer->profile, key->waker), FG_FRAME_STATE);
	if (key->shape == FG_CELL_WAIT || key->shape == FG_CELL_WALL_WAIT)
		add_state(framer, key->state);
	if (key->shape == FG_CELL_WALL_WAIT)
		use_other_palette(framer, 0);
	if (key->shape == FG_CELL_PREEMPTOR && by != FG_BY_TID)
		fg_framer_add_task(framer, FG_BY_TID, key->task, key->cpu);
	if (key->shape == FG_CELL_OFF_WAKE) {
		fg_framer_add(framer, "--", FG_FRAME_SEPARATOR);
		size_t from = framer->path.len;
		add_waker(framer, by, key);
		fg_framer_reverse(framer, from);
		use_other_palette(framer, from);
	}
}

bool fg_cell_frames(struct fg_framer *framer, struct fg_transformer *transformer,
		    enum fg_grouping by, const struct fg_cell_key *key)
{
	framer->path.len = 0;
	add_frames(framer, by, key);
	if (!framer->path.len)
		fg_framer_add(framer, "[no stack]", FG_FRAME_MARKER);
	return fg_transformer_apply(transformer, framer->path.items, &framer->path.len);
}

void fg_cells_draw(const struct fg_cells *cells, const struct fg_view *view, struct fg_graph *graph)
{
	/* One record of folded stacks is many samples, and its weight says how many. */
	bool counted = fg_text_equal(graph->unit, "samples");
	uint64_t one = fg_power_of_ten(graph->decimals);
	bool by_samples = view->count_samples && !counted;
	if (by_samples) {
		graph->unit = "samples";
		graph->decimals = 0;
	}
	fg_tree_init(&graph->tree);
	FG_AUTO(fg_framer_deinit)
	struct fg_framer framer = { graph->profile, &graph->tree.names, view->inlines };
	FG_AUTO(fg_transformer_deinit)
	struct fg_transformer transformer = { &view->transform, &graph->tree.names };
	struct fg_judge judge = { graph->profile, &graph->quality };
	for (uint32_t id = 1; id < cells->sums.len; id++) {
		const struct fg_cell_key *key = (const void *)fg_string(&cells->keys, id);
		const struct fg_cell *cell = &cells->sums.items[id];
		uint64_t weight = by_samples ? cell->samples : cell->weight;
		if (!fg_cell_frames(&framer, &transformer, view->by, key))
			continue;
		fg_tree_add(&graph->tree, framer.path.items, framer.path.len, weight,
			    counted ? fg_max(weight / one, 1) : cell->samples);
		/* Preemptors have no stacks, so none of theirs is missing. */
		if (key->shape == FG_CELL_PREEMPTOR)
			graph->quality.complete = fg_add_capped(graph->quality.complete, weight);
		else
			fg_judge_stack(&judge,
				       key->shape == FG_CELL_WAKER ? key->waker_stack : key->stack,
				       weight);
	}
	fg_judge_finish(&judge);
	fg_tree_sort(&graph->tree);
	graph->estimated = cells->estimated;
}
