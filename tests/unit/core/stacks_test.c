#include "rig.h"

static void add(struct rig *rig, uint32_t stack, uint64_t weight)
{
	if (!rig->profile.events.len)
		rig_event(rig, "cs", "switches");
	rig->view.by = FG_BY_NONE;
	rig_sample(rig, 0, 0, stack, weight);
}

static uint32_t call(struct rig *rig, uint32_t parent, enum fg_location_kind kind, const char *path,
		     uint64_t offset)
{
	uint32_t binary = fg_profile_binary(&rig->profile, path, "", 0);
	return fg_profile_stack(&rig->profile, parent,
				fg_profile_location(&rig->profile, kind, binary, offset));
}

TEST(a_function_is_one_frame_whatever_it_holds)
{
	RIG(rig);
	add(&rig, rig_stack(&rig, "<[u8; 2] as Hash>::hash|P::operator->|\x1b</script>\xff"), 1);
	assert_folded(&rig, "cs", "<[u8: 2] as Hash>::hash;P::operator->;\\x1b</script>\\xff 1\n");
}

TEST(frames_without_a_symbol_merge_by_their_start)
{
	RIG(rig);
	for (uint64_t offset = 0x1a2b4; offset < 0x1a2b6; offset++) {
		uint32_t stack = call(&rig, 0, FG_LOCATION_USER, "/lib/libfoo.so", offset);
		fg_profile_name(&rig.profile, rig.profile.stacks.items[stack].location, 0, 0x1a2b0,
				NULL);
		add(&rig, stack, 1);
	}
	add(&rig, call(&rig, 0, FG_LOCATION_USER, "[vdso]", 0x10), 3);
	add(&rig, call(&rig, 0, FG_LOCATION_KERNEL, "[kernel]", 0x20), 4);
	add(&rig, call(&rig, 0, FG_LOCATION_JIT, "/tmp/perf-1.map", 0x30), 5);
	add(&rig, call(&rig, 0, FG_LOCATION_USER, "", 0x40), 6);
	assert_folded(&rig, "cs",
		      "[jit] 5\n[kernel] 4\n[libfoo.so+0x1a2b0] 2\n[unknown] 6\n[vdso+0x10] 3\n");
}

TEST(names_may_come_late_and_inlines_show_when_asked_for)
{
	RIG(rig);
	uint32_t stack = call(&rig, rig_stack(&rig, "main"), FG_LOCATION_USER, "/lib/a.so", 8);
	add(&rig, stack, 1);
	uint32_t inlined[] = { fg_profile_intern(&rig.profile, "outer"), 0 };
	fg_profile_name(&rig.profile, rig.profile.stacks.items[stack].location,
			fg_profile_intern(&rig.profile, "f"), 0, &(struct fg_ids){ inlined, 2 });
	assert_folded(&rig, "cs", "main;f 1\n");
	rig.view.inlines = true;
	assert_folded(&rig, "cs", "main;f;outer;[unknown] 1\n");
}

TEST(a_stack_5000_deep_is_whole)
{
	RIG(rig);
	FG_AUTO_BUFFER struct fg_buffer functions = { 0 };
	FG_AUTO_BUFFER struct fg_buffer expected = { 0 };
	for (int depth = 0; depth < 5000; depth++) {
		fg_buffer_add_item(&functions, "|", depth % 2 ? "odd" : "even");
		fg_buffer_add_item(&expected, ";", depth % 2 ? "odd" : "even");
	}
	add(&rig, rig_stack(&rig, fg_buffer_text(&functions)), 9);
	fg_buffer_add_text(&expected, " 9\n");
	assert_folded(&rig, "cs", fg_buffer_text(&expected));
}

TEST(siblings_of_one_name_get_the_same_kind_in_either_order)
{
	for (enum fg_frame_kind first = 0; first <= FG_FRAME_SEPARATOR; first++) {
		for (enum fg_frame_kind second = 0; second <= FG_FRAME_SEPARATOR; second++) {
			FG_AUTO(fg_tree_deinit) struct fg_tree tree;
			fg_tree_init(&tree);
			uint32_t name = fg_intern(&tree.names, "read");
			fg_tree_add(&tree, &(struct fg_frame){ name, first }, 1, 1, 1);
			fg_tree_add(&tree, &(struct fg_frame){ name, second }, 1, 1, 1);
			assert_int_equal(tree.nodes.len, 2);
			assert_int_equal(tree.nodes.items[1].kind, fg_min(first, second));
		}
	}
}

TEST(a_tree_is_walked_parents_first_in_the_order_of_names)
{
	RIG(rig);
	add(&rig, rig_stack(&rig, "b|z"), 1);
	add(&rig, rig_stack(&rig, "c"), 1);
	add(&rig, rig_stack(&rig, "a|x"), 1);
	add(&rig, rig_stack(&rig, "b|y"), 1);
	GRAPH(graph, &rig, "cs");
	struct fg_buffer order = { 0 };
	for (uint32_t at = 0; (at = fg_tree_next(&graph.tree, at, true));)
		fg_buffer_add_text(&order, fg_tree_name(&graph.tree, at));
	assert_text(fg_buffer_take(&order), "axbyzc");
}

TEST(quality_divides_the_total_and_blames_the_worst_binary_first)
{
	RIG(rig);
	add(&rig, rig_stack(&rig, "main|f"), 40);
	add(&rig, rig_stack(&rig, "[truncated]|f"), 20);
	add(&rig, rig_stack(&rig, "[broken]|f"), 10);
	uint32_t stripped = call(&rig, rig_stack(&rig, "[broken]"), FG_LOCATION_USER, "/a.so", 1);
	add(&rig, call(&rig, stripped, FG_LOCATION_USER, "/a.so", 2), 55);
	add(&rig, 0, 3);
	GRAPH(graph, &rig, "cs");
	const struct fg_quality *quality = &graph.quality;
	assert_int_equal(quality->complete, 40);
	assert_int_equal(quality->truncated, 20);
	assert_int_equal(quality->broken, 68);
	assert_float_equal((float)quality->named_share, 0.5F, 1e-6F);
	assert_int_equal(quality->blames.len, 2);
	const struct fg_blame *blames = quality->blames.items;
	assert_int_equal(blames[0].binary, fg_profile_binary(&rig.profile, "/a.so", "", 0));
	assert_true(blames[0].broken == 55 && blames[0].unnamed == 55);
	assert_true(blames[1].broken == 10 && blames[1].unnamed == 0);
}

RUN_TESTS(cmocka_unit_test(a_function_is_one_frame_whatever_it_holds),
	  cmocka_unit_test(frames_without_a_symbol_merge_by_their_start),
	  cmocka_unit_test(names_may_come_late_and_inlines_show_when_asked_for),
	  cmocka_unit_test(a_stack_5000_deep_is_whole),
	  cmocka_unit_test(siblings_of_one_name_get_the_same_kind_in_either_order),
	  cmocka_unit_test(a_tree_is_walked_parents_first_in_the_order_of_names),
	  cmocka_unit_test(quality_divides_the_total_and_blames_the_worst_binary_first))
