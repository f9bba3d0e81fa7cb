#include "../core/rig.h"
#include <fgtrace/analysis/changes.h>
#include <fgtrace/base/units.h>
#include <math.h>

#define PERIOD (10 * FG_MS)

/* A stack, and its samples on each side. A list of them ends with a row of zeros. */
struct row {
	const char *stack;
	unsigned before, after;
};

struct scene {
	struct rig sides[2];
	struct fg_graph diff;
	struct fg_changes changes;
};

#define SCENE(name)                                                                                \
	FG_AUTO(scene_deinit) struct scene name;                                                   \
	scene_init(&name, "cpu-clock")

static void scene_init(struct scene *scene, const char *event)
{
	*scene = (struct scene){ 0 };
	fg_array_each(side, scene->sides) {
		rig_init(side);
		rig_event(side, event, "ns");
		side->profile.header.start = FG_SECOND;
		side->profile.status.end = 11 * FG_SECOND;
	}
}

static void scene_deinit(struct scene *scene)
{
	fg_changes_deinit(&scene->changes);
	fg_graph_deinit(&scene->diff);
	fg_array_each(side, scene->sides)
		rig_deinit(side);
}

static void add_samples(struct rig *side, const char *stack, unsigned count)
{
	uint32_t id = rig_stack(side, stack);
	for (unsigned i = 0; i < count; i++)
		rig_sample(side, 0, 0, id, PERIOD);
}

static void compare(struct scene *scene, const struct row *rows, bool raw)
{
	for (; rows && rows->stack; rows++) {
		add_samples(&scene->sides[0], rows->stack, rows->before);
		add_samples(&scene->sides[1], rows->stack, rows->after);
	}
	const struct fg_profile *profile = &scene->sides[0].profile;
	const char *name = fg_profile_text(profile, profile->events.items[0].name);
	GRAPH(before, &scene->sides[0], name);
	fg_tally_graph(scene->sides[1].tally, name, &scene->diff);
	fg_graph_compare(&scene->diff, &before, "old", "new", raw);
	struct fg_noise noise = fg_noise_of(&scene->diff, profile);
	fg_changes_find(&scene->changes, &scene->diff, &noise);
}

/* "name+samples" for each, with ~ after those that are noise. */
static char *spell(const struct scene *scene, const struct fg_changed_functions *functions)
{
	struct fg_buffer text = { 0 };
	fg_vec_each(function, functions) {
		fg_buffer_add_item(&text, " ", fg_string(&scene->diff.tree.names, function->name));
		fg_buffer_printf(&text, "%+.0f%s", fg_change_size(function->change) / PERIOD,
				 function->noise ? "~" : "");
	}
	return fg_buffer_take(&text);
}

#define assert_enters(expected, ...)                                                               \
	do {                                                                                       \
		SCENE(scene);                                                                      \
		compare(&scene, (const struct row[]){ __VA_ARGS__, { 0 } }, false);                \
		assert_text(spell(&scene, &scene.changes.entries), expected);                      \
	} while (0)

TEST(a_change_in_a_shared_leaf_is_put_on_the_caller_that_changed)
{
	assert_enters("flush+400", { "main|serve|flush|fsync|io_schedule|__schedule", 100, 500 },
		      { "main|serve|poll|schedule|__schedule", 900, 900 },
		      { "main|lock|schedule|__schedule", 300, 300 });
}

TEST(a_function_that_is_called_more_is_one_change_with_all_that_it_calls)
{
	assert_enters("parse+600", { "main|parse", 50, 150 }, { "main|parse|lex", 100, 305 },
		      { "main|parse|alloc", 150, 445 }, { "main|reply", 700, 700 });
}

TEST(a_change_enters_below_a_function_whose_other_work_is_steady)
{
	assert_enters("alloc+300", { "main|parse|lex", 20, 20 },
		      { "main|parse|alloc|brk", 150, 450 }, { "main|reply", 700, 700 });
}

TEST(a_level_of_a_recursion_that_seems_steady_by_chance_is_not_where_a_change_enters)
{
	assert_enters(
		"sort+400", { "main|sort|split", 20, 42 }, { "main|sort|split|split", 20, 22 },
		{ "main|sort|split|split|split|compare", 360, 736 }, { "main|reply", 700, 700 });
}

TEST(a_change_that_is_surely_deep_in_a_recursion_is_found_there)
{
	assert_enters("compare+400", { "main|sort|split", 200, 200 },
		      { "main|sort|split|split", 200, 200 },
		      { "main|sort|split|split|compare", 100, 500 }, { "main|reply", 700, 700 });
}

TEST(work_that_moves_between_callers_does_not_cancel_out)
{
	assert_enters("copy+200 copy-200", { "main|a|copy", 300, 100 }, { "main|a", 500, 500 },
		      { "main|b|copy", 100, 300 }, { "main|b", 500, 500 });
}

TEST(code_that_came_or_went_is_ranked_at_its_top)
{
	assert_enters("old-90 new+60", { "main|old|x", 50, 0 }, { "main|old|y", 40, 0 },
		      { "main|new|x", 0, 60 }, { "main", 100, 100 });
}

TEST(a_large_change_within_noise_follows_a_small_one_beyond_it)
{
	assert_enters("rare+30 common+100~", { "common", 5000, 5100 }, { "rare", 2, 32 });
}

TEST(a_function_that_slowed_a_little_under_many_callers_is_found)
{
	SCENE(scene);
	for (int i = 0; i < 40; i++) {
		FG_AUTO_FREE char *caller = fg_format("main|caller%d", i);
		FG_AUTO_FREE char *callee = fg_format("%s|malloc", caller);
		fg_array_each(side, scene.sides) {
			add_samples(side, caller, 100);
			add_samples(side, callee, side == scene.sides ? 5 : 10);
		}
	}
	compare(&scene, NULL, false);
	assert_text(spell(&scene, &scene.changes.entries), "malloc+200");
	assert_int_equal(scene.changes.entries.items[0].sites.len, 40);
	assert_text(spell(&scene, &scene.changes.leaves), "malloc+200");
}

static const struct row doubled[] = { { "a", 100, 200 }, { "b", 100, 600 }, { 0 } };

TEST(durations_make_it_per_second_and_their_lack_makes_it_shares)
{
	static const struct {
		uint64_t before_end;
		bool raw;
		const char *basis, *entries;
	} cases[] = {
		{ 6 * FG_SECOND, false, "per second", "b+400" },
		{ FG_SECOND, false, "as shares", "b+200 a-200" },
		{ 6 * FG_SECOND, true, "raw", "b+500 a+100" },
	};
	fg_array_each(each, cases) {
		SCENE(scene);
		scene.sides[0].profile.status.end = each->before_end;
		compare(&scene, doubled, each->raw);
		assert_string_equal(scene.diff.baseline.basis, each->basis);
		assert_text(spell(&scene, &scene.changes.entries), each->entries);
	}
}

TEST(a_short_look_that_saw_nothing_is_no_proof_that_code_is_new)
{
	SCENE(scene);
	scene.sides[0].profile.status.end = FG_SECOND + FG_SECOND / 10;
	compare(&scene, (const struct row[]){ { "a", 10, 1000 }, { "b", 0, 50 }, { 0 } }, false);
	assert_text(spell(&scene, &scene.changes.entries), "b+50~");
}

TEST(a_side_without_samples_is_compared_all_the_same)
{
	assert_enters("a+50", { "a|b", 0, 50 });
	assert_enters("a-50", { "a|b", 50, 0 });
	assert_enters("", { "a|b", 0, 0 });
}

TEST(weights_with_different_decimals_are_brought_to_one_unit)
{
	for (int finer = 0; finer < 2; finer++) {
		SCENE(scene);
		scene.sides[finer].profile.events.items[0].decimals = 2;
		for (int i = 0; i < 2; i++)
			rig_sample(&scene.sides[i], 0, 0, rig_stack(&scene.sides[i], "a"),
				   i == finer ? 700 : 7);
		compare(&scene, NULL, true);
		assert_int_equal(scene.diff.decimals, 2);
		assert_int_equal(fg_graph_total(&scene.diff), 700);
		assert_int_equal(scene.diff.baseline.nodes.items[1].self, 700);
	}
}

static void add_wait(struct rig *side, const char *stack, enum fg_state state, uint64_t ns)
{
	struct fg_wait wait = { .wake = ns,
				.end = ns,
				.blocked_weight = ns,
				.state = state,
				.stack = rig_stack(side, stack) };
	fg_sink_wait(&side->selector.sink, &wait);
}

TEST(one_long_wait_is_not_noise_and_its_state_is_not_blamed)
{
	FG_AUTO(scene_deinit) struct scene scene;
	scene_init(&scene, "off-cpu");
	fg_array_each(side, scene.sides) {
		add_wait(side, "main|poll|__schedule", FG_STATE_SLEEPING, 4 * FG_SECOND);
		add_wait(side, "main|flush|__schedule", FG_STATE_SLEEPING, FG_SECOND);
	}
	add_wait(&scene.sides[1], "main|flush|__schedule", FG_STATE_UNINTERRUPTIBLE, 5 * FG_SECOND);
	compare(&scene, NULL, false);
	assert_text(spell(&scene, &scene.changes.entries), "flush+500");
}

/* Draws a stack of four frames, each one of four, of which the first are the most common. */
static void add_random_sample(struct rig *side, uint64_t *seed, bool slower)
{
	FG_AUTO_BUFFER struct fg_buffer stack = { 0 };
	unsigned path = 0;
	bool inside = false;
	for (int depth = 0; depth < 4; depth++) {
		path = path * 10 + 1 +
		       (unsigned)fg_min(unit_random(seed) % 4, unit_random(seed) % 4);
		fg_buffer_printf(&stack, "f%u|", path);
		inside |= path == 21;
	}
	fg_buffer_add_text(&stack, "__schedule");
	/* The slower side keeps all of f21's samples, and each side half of the others. */
	if (unit_random(seed) % 2 || (slower && inside))
		add_samples(side, fg_buffer_text(&stack), 1);
}

TEST(in_random_samples_a_doubling_is_ranked_first_and_chance_is_seldom_believed)
{
	enum {
		RUNS = 50,
		DRAWS = 6000
	};
	uint64_t seed = 1;
	unsigned found = 0;
	unsigned believed = 0;
	for (int run = 0; run < 2 * RUNS; run++) {
		SCENE(scene);
		bool slower = run < RUNS;
		for (int i = 0; i < 2 * DRAWS; i++)
			add_random_sample(&scene.sides[i % 2], &seed, slower && i % 2);
		compare(&scene, NULL, false);
		const struct fg_changed_function *first = &scene.changes.entries.items[0];
		if (slower)
			found += !first->noise &&
				 fg_text_equal(fg_string(&scene.diff.tree.names, first->name),
					       "f21");
		else
			believed += !first->noise;

		double sum = 0;
		fg_vec_each(function, &scene.changes.entries)
			sum += fg_change_size(function->change);
		assert_true(fabs(sum - fg_change_size(fg_change_of(&scene.diff, 0))) < 1);
	}
	print_message("# of %d runs each, found %u, and believed chance in %u\n", RUNS, found,
		      believed);
	assert_in_range(found, RUNS * 9 / 10, RUNS);
	assert_in_range(believed, 0, RUNS / 10);
}

RUN_TESTS(cmocka_unit_test(a_change_in_a_shared_leaf_is_put_on_the_caller_that_changed),
	  cmocka_unit_test(a_function_that_is_called_more_is_one_change_with_all_that_it_calls),
	  cmocka_unit_test(a_change_enters_below_a_function_whose_other_work_is_steady),
	  cmocka_unit_test(
		  a_level_of_a_recursion_that_seems_steady_by_chance_is_not_where_a_change_enters),
	  cmocka_unit_test(a_change_that_is_surely_deep_in_a_recursion_is_found_there),
	  cmocka_unit_test(work_that_moves_between_callers_does_not_cancel_out),
	  cmocka_unit_test(code_that_came_or_went_is_ranked_at_its_top),
	  cmocka_unit_test(a_large_change_within_noise_follows_a_small_one_beyond_it),
	  cmocka_unit_test(a_function_that_slowed_a_little_under_many_callers_is_found),
	  cmocka_unit_test(durations_make_it_per_second_and_their_lack_makes_it_shares),
	  cmocka_unit_test(a_short_look_that_saw_nothing_is_no_proof_that_code_is_new),
	  cmocka_unit_test(a_side_without_samples_is_compared_all_the_same),
	  cmocka_unit_test(weights_with_different_decimals_are_brought_to_one_unit),
	  cmocka_unit_test(one_long_wait_is_not_noise_and_its_state_is_not_blamed),
	  cmocka_unit_test(
		  in_random_samples_a_doubling_is_ranked_first_and_chance_is_seldom_believed))
