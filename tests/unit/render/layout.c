#include "scene.h"
#include "unit.h"
#include <fgtrace/render/layout.h>

#define LAYOUT(layout, scene, ...)                                                                 \
	FG_AUTO(fg_layout_deinit) struct fg_layout layout;                                         \
	fg_tree_sort(&(scene).graph.tree);                                                         \
	fg_layout_init(&layout, &(scene).graph.tree, &(struct fg_layout_limits){ __VA_ARGS__ })

/* Each box as "NAME ROW START+WIDTH", in percent, with "-OMITTED" if there is any. */
static void assert_boxes(const struct scene *scene, const struct fg_layout *layout,
			 const char *wanted)
{
	FG_AUTO_BUFFER struct fg_buffer text = { 0 };
	fg_vec_each(box, &layout->boxes) {
		fg_buffer_add_item(&text, ", ",
				   box->node ? fg_tree_name(&scene->graph.tree, box->node) : "all");
		fg_buffer_printf(&text, " %u %g+%g", box->row, box->start * 100, box->width * 100);
		if (box->omitted)
			fg_buffer_printf(&text, " -%lu", box->omitted);
	}
	assert_string_equal(fg_buffer_text(&text), wanted);
}

TEST(children_sit_side_by_side_on_their_parent)
{
	SCENE(scene);
	scene_add(&scene, "q|c", 40, 1);
	scene_add(&scene, "p|b", 30, 1);
	scene_add(&scene, "p|a", 20, 99);
	scene_add(&scene, "p", 10, 1);
	LAYOUT(layout, scene, 0);
	assert_boxes(&scene, &layout,
		     "all 0 0+100, p 1 0+60, a 2 0+20, b 2 20+30, q 1 60+40, c 2 60+40");
	assert_int_equal(layout.rows, 3);
}

TEST(a_narrow_frame_is_left_out_but_keeps_its_place)
{
	SCENE(scene);
	scene_add(&scene, "p|a|deep|deeper", 4, 1);
	scene_add(&scene, "p|b", 96, 1);
	LAYOUT(layout, scene, .least = 0.05);
	assert_boxes(&scene, &layout, "all 0 0+100, p 1 0+100 -4, b 2 4+96");
	assert_int_equal(layout.rows, 3);
}

TEST(frames_without_weight_have_no_box)
{
	SCENE(scene);
	scene_add(&scene, "idle", 0, 5);
	LAYOUT(none, scene, 0);
	assert_boxes(&scene, &none, "");
	scene_add(&scene, "p", 1, 1);
	LAYOUT(some, scene, 0);
	assert_boxes(&scene, &some, "all 0 0+100, p 1 0+100");
}

TEST(scarce_room_goes_to_a_small_process_before_the_crumbs_of_a_large_one)
{
	SCENE(scene);
	scene_add(&scene, "large|a", 2, 1);
	scene_add(&scene, "large|b", 2, 1);
	scene_add(&scene, "large|main", 94, 1);
	scene_add(&scene, "small|x", 1, 1);
	scene_add(&scene, "small|y", 1, 1);
	LAYOUT(layout, scene, .sure = 0.5, .room = 6);
	assert_boxes(&scene, &layout,
		     "all 0 0+100, large 1 0+98 -4, main 2 4+94, small 1 98+2, x 2 98+1, y 2 99+1");
}

TEST(wide_frames_are_kept_without_room)
{
	SCENE(scene);
	scene_add(&scene, "p|a|b", 90, 1);
	scene_add(&scene, "q", 10, 1);
	LAYOUT(layout, scene, .sure = 0.5, .room = 1);
	assert_boxes(&scene, &layout, "all 0 0+100 -10, p 1 0+90, a 2 0+90, b 3 0+90");
}

TEST(widths_stay_right_when_sums_pass_64_bits)
{
	SCENE(scene);
	scene_add(&scene, "p|a", INT64_MAX, 1);
	scene_add(&scene, "p|b", INT64_MAX, 1);
	scene_add(&scene, "p|c", INT64_MAX, 1);
	scene_add(&scene, "q", INT64_MAX, 1);
	LAYOUT(layout, scene, 0);
	assert_boxes(&scene, &layout,
		     "all 0 0+100, p 1 0+75, a 2 0+25, b 2 25+25, c 2 50+25, q 1 75+25");
}

RUN_TESTS(cmocka_unit_test(children_sit_side_by_side_on_their_parent),
	  cmocka_unit_test(a_narrow_frame_is_left_out_but_keeps_its_place),
	  cmocka_unit_test(frames_without_weight_have_no_box),
	  cmocka_unit_test(scarce_room_goes_to_a_small_process_before_the_crumbs_of_a_large_one),
	  cmocka_unit_test(wide_frames_are_kept_without_room),
	  cmocka_unit_test(widths_stay_right_when_sums_pass_64_bits))
