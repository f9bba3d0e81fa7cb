#include "scene.h"
#include "unit.h"
#include <fgtrace/base/file.h>
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <fgtrace/render/palette.h>
#include <string.h>

#define HOSTILE "a&b<c>]]></script>\x1b[31m\xff\xc3\"'"
#define HOSTILE_SHOWN "a&b<c>]]></script>\\x1b[31m\\xff\\xc3\"'"

/* XPath. Elements are in SVG's namespace, for which xmllint knows no prefix. */
#define TAG(name) "*[name()='" name "']"
#define FRAMES "//" TAG("g")
#define FRAME(name) FRAMES "[starts-with(" TAG("title") ", '" name " (')]"
#define RECT(name, attribute) FRAME(name) "/" TAG("rect") "/@" attribute

#define XML_TEST(name)                                                                             \
	static void name##_on(struct scene *scene);                                                \
	TEST(name)                                                                                 \
	{                                                                                          \
		if (system("command -v xmllint >/dev/null"))                                       \
			skip_because("xmllint is not installed");                                  \
		SCENE(scene);                                                                      \
		name##_on(&scene);                                                                 \
	}                                                                                          \
	static void name##_on(struct scene *scene)

/* Draws the scene, and fails unless it is well-formed. Returns what xmllint prints. */
static char *query(struct scene *scene, const char *xpath)
{
	FG_AUTO_FREE char *svg = scene_draw(scene);
	char *directory = unit_make_directory();
	unit_write_text(directory, "graph.svg", svg);
	setenv("SVG_DIRECTORY", directory, 1);
	setenv("SVG_XPATH", xpath, 1);
	FILE *xmllint = popen("xmllint --xpath \"$SVG_XPATH\" \"$SVG_DIRECTORY/graph.svg\"", "r");
	assert_non_null(xmllint);
	struct fg_buffer answer = { 0 };
	assert_int_equal(fg_read_fd(fileno(xmllint), SIZE_MAX, &answer), 0);
	int status = pclose(xmllint);
	unit_remove_directory(directory);
	assert_int_equal(status, 0);
	if (answer.len && answer.bytes[answer.len - 1] == '\n')
		answer.len--;
	return fg_buffer_take(&answer);
}

#define assert_xpath(scene, xpath, wanted)                                                         \
	do {                                                                                       \
		FG_AUTO_FREE char *answer = query(scene, "string(" xpath ")");                     \
		assert_string_equal(answer, wanted);                                               \
	} while (0)

/* All the words above the frames, with single spaces between them. */
static char *heading(struct scene *scene)
{
	FG_AUTO_FREE char *all =
		query(scene, "normalize-space(substring-after(/*, /*/" TAG("style") "))");
	char *frames = strstr(all, " all (");
	return fg_strndup(all, frames ? (size_t)(frames - all) : strlen(all));
}

static char *rgb(const char *palette, enum fg_frame_kind kind, const char *name)
{
	uint32_t fill = fg_palette_fill(fg_palette_find(palette), kind, name);
	return fg_format("rgb(%u,%u,%u)", fg_red(fill), fg_green(fill), fg_blue(fill));
}

XML_TEST(widths_follow_weight_and_not_samples)
{
	scene_add(scene, "task|heavy", 3000, 1);
	scene_add(scene, "task|often", 1000, 999);
	assert_xpath(scene, RECT("all", "width"), "1168.00");
	assert_xpath(scene, RECT("heavy", "width"), "876.00");
	assert_xpath(scene, RECT("often", "width"), "292.00");
	assert_xpath(scene, RECT("often", "x"), "892.00");
	assert_xpath(scene, RECT("task", "y") " - " RECT("often", "y"), "17");
	assert_xpath(scene, FRAME("heavy") "/*[1]", "heavy (3,000 faults, 75.0%, 1 sample)");
	assert_xpath(scene, FRAME("often") "/" TAG("text"), "often");
}

XML_TEST(a_hostile_name_stays_text)
{
	scene_add(scene, "task|" HOSTILE, 1, 1);
	assert_xpath(scene, FRAMES "[3]/*[1]", HOSTILE_SHOWN " (1 fault, 100.0%, 1 sample)");
	assert_xpath(scene, FRAMES "[3]/" TAG("text"), HOSTILE_SHOWN);
	assert_xpath(scene, "count(//" TAG("script") ")", "1");
}

XML_TEST(hostile_header_fields_and_notices_stay_text)
{
	struct fg_graph *graph = &scene->graph;
	struct fg_header *header = &scene->profile.header;
	header->host = header->kernel = header->command = header->selection =
		fg_profile_intern(&scene->profile, HOSTILE);
	graph->name = graph->meaning = graph->selection = graph->palette = HOSTILE;
	graph->other_palette = graph->unit = HOSTILE;
	graph->requested = "x" HOSTILE;
	fg_profile_notice(&scene->profile, HOSTILE, NULL, HOSTILE, "%s", HOSTILE);
	scene_add(scene, "task", 2, 1);
	FG_AUTO_FREE char *text = heading(scene);
	unsigned count = 0;
	for (const char *at = text; (at = strstr(at, HOSTILE_SHOWN)); at++)
		count++;
	assert_int_equal(count, 10);
	assert_contains(text, "Total 2 a&b<c>]]");
}

XML_TEST(a_label_may_be_shortened_at_any_character)
{
	static const char shown[] = "é日😀" HOSTILE_SHOWN;
	/* Each frame is 3 pixels, under half a character, narrower than its caller. */
	FG_AUTO_BUFFER struct fg_buffer stack = { 0 };
	scene_add(scene, "other", 1168 - 3 * 110, 1);
	for (unsigned i = 0; i < 110; i++) {
		fg_buffer_add_item(&stack, "|", "é日😀" HOSTILE);
		scene_add(scene, fg_buffer_text(&stack), 3, 1);
	}
	FG_AUTO_FREE char *labels = query(scene, FRAMES "/" TAG("text") "/text()");
	for (size_t length = 3; length < fg_utf8_length(shown) - 1; length++) {
		FG_AUTO_BUFFER struct fg_buffer wanted = { 0 };
		for (size_t i = 0; i < fg_utf8_prefix(shown, length); i++) {
			if (strchr("&<>", shown[i]))
				fg_buffer_add_text(&wanted, shown[i] == '&'   ? "&amp;"
							    : shown[i] == '<' ? "&lt;"
									      : "&gt;");
			else
				fg_buffer_add_char(&wanted, shown[i]);
		}
		fg_buffer_add_text(&wanted, "…\n");
		assert_contains(labels, fg_buffer_text(&wanted));
	}
}

XML_TEST(a_stack_5000_deep_is_drawn_whole)
{
	FG_AUTO_BUFFER struct fg_buffer stack = { 0 };
	for (unsigned i = 1; i <= 5000; i++)
		fg_buffer_printf(&stack, "%sf%u", i > 1 ? "|" : "", i);
	scene_add(scene, fg_buffer_text(&stack), 1, 1);
	assert_xpath(scene, "count(" FRAMES "[*/@y > 0 and */@y + 16 < /*/@height])", "5001");
	assert_xpath(scene, RECT("all", "y") " - " RECT("f5000", "y"), "85000");
}

XML_TEST(weights_near_2_to_the_63_do_not_overflow)
{
	scene_add(scene, "task|a", INT64_MAX, 1);
	scene_add(scene, "task|b", INT64_MAX, 1);
	assert_xpath(scene, FRAME("all") "/*[1]",
		     "all (18,446,744,073,709,551,614 faults, 100.0%, 2 samples)");
	scene_add(scene, "task|c", INT64_MAX, 1);
	scene_add(scene, "task|d", INT64_MAX, 1);
	assert_xpath(scene, FRAME("d") "/*[1]",
		     "d (9,223,372,036,854,775,807 faults, 25.0%, 1 sample)");
	assert_xpath(scene, RECT("d", "x") " + " RECT("d", "width"), "1184");
	FG_AUTO_FREE char *text = heading(scene);
	assert_contains(text, "Total 18,446,744,073,709,551,615 faults or more");
}

TEST(the_order_in_which_stacks_came_does_not_change_a_byte)
{
	SCENE(forward);
	SCENE(backward);
	for (unsigned i = 0, j = 499; i < 500; i++, j--) {
		FG_AUTO_FREE char *first = fg_format("p%u|f%u|k:g%u", i % 7, i % 31, i);
		FG_AUTO_FREE char *last = fg_format("p%u|f%u|k:g%u", j % 7, j % 31, j);
		scene_add(&forward, first, (uint64_t)i * i, i);
		scene_add(&backward, last, (uint64_t)j * j, j);
	}
	FG_AUTO_FREE char *one = scene_draw(&forward);
	FG_AUTO_FREE char *other = scene_draw(&backward);
	assert_contains(one, "<title>g499 (249,001 faults");
	assert_true(fg_text_equal(one, other));
}

XML_TEST(the_other_palette_takes_its_share_of_a_frame)
{
	scene->graph.palette = "green";
	scene->graph.other_palette = "blue";
	scene_add(scene, "task|both", 75, 1);
	scene_add(scene, "+task|+both|+k:wait", 25, 1);
	FG_AUTO_FREE char *both = rgb("green", FG_FRAME_USER, "both");
	FG_AUTO_FREE char *both_other = rgb("blue", FG_FRAME_USER, "both");
	FG_AUTO_FREE char *wait = rgb("blue", FG_FRAME_KERNEL, "wait");
	assert_xpath(scene, FRAME("both") "/*[2]/@fill", both);
	assert_xpath(scene, FRAME("both") "/*[3]/@fill", both_other);
	assert_xpath(scene, FRAME("both") "/*[3]/@width", "292.00");
	assert_xpath(scene, FRAME("both") "/*[1]",
		     "both (100 faults, 100.0%, 2 samples; off-CPU: 25.0%)");
	assert_xpath(scene, RECT("wait", "fill"), wait);
}

XML_TEST(the_legend_names_only_what_is_in_the_graph)
{
	scene->graph.other_palette = "aqua";
	scene_add(scene, "task|m:[broken]|k:schedule|--|+k:wake", 1, 1);
	FG_AUTO_FREE char *text = heading(scene);
	assert_true(fg_ends_with(text, "sample task kernel something missing waker"));
}

XML_TEST(the_heading_states_what_was_measured_and_how_well)
{
	struct fg_profile *profile = &scene->profile;
	struct fg_graph *graph = &scene->graph;
	profile->header = (struct fg_header){
		.host = fg_profile_intern(profile, "db-7"),
		.kernel = fg_profile_intern(profile, "6.1.0"),
		.command = fg_profile_intern(profile, "fgtrace -a"),
		.selection = fg_profile_intern(profile, "--comm db"),
		.wall_start = 86400 * FG_SECOND,
	};
	graph->name = "off-cpu";
	graph->requested = "OFF_CPU";
	graph->meaning = "A wide frame waited long.";
	graph->unit = "ns";
	graph->selection = "--tid 7";
	graph->waits = graph->estimated = true;
	graph->window_ns = 10 * FG_SECOND;
	graph->lost = 3;
	graph->quality = (struct fg_quality){ 1200 * FG_MS, 0, 300 * FG_MS, 0.9 };
	scene_add(scene, "db", 1500 * FG_MS, 1234);
	FG_AUTO_FREE char *text = heading(scene);
	assert_string_equal(text, "off-cpu A wide frame waited long. "
				  "Total time 1.50 s (estimated) From 1,234 waits Duration 10.0 s "
				  "Lost 3 records Stacks 80.0% complete, 20.0% broken "
				  "Frames named 90.0% Requested as OFF_CPU Selection --comm db "
				  "View --tid 7 Host db-7 Kernel 6.1.0 "
				  "Started 1970-01-02 00:00:00 UTC Command fgtrace -a task");
}

XML_TEST(the_heading_leaves_out_what_is_unknown_or_goes_without_saying)
{
	scene->graph.meaning = "";
	scene->graph.unit = "samples";
	scene->graph.quality = (struct fg_quality){ .complete = 5, .named_share = 1 };
	scene_add(scene, "db", 5, 5);
	FG_AUTO_FREE char *text = heading(scene);
	assert_string_equal(text, "page-faults Total 5 samples task");
}

XML_TEST(notices_for_this_graph_are_wrapped_and_lose_no_word)
{
	struct fg_profile *profile = &scene->profile;
	FG_AUTO_BUFFER struct fg_buffer words = { 0 };
	for (unsigned i = 0; i < 200; i++)
		fg_buffer_printf(&words, "word%u ", i);
	fg_profile_add_event(profile, &(struct fg_event){ fg_profile_intern(profile, "cycles") });
	fg_profile_notice(profile, "long", NULL, "Do this.\nThen that.", "%s",
			  fg_buffer_text(&words));
	fg_profile_notice(profile, "elsewhere", "cycles", NULL, "About another event.");
	scene_add(scene, "db", 1, 1);
	FG_AUTO_FREE char *text = heading(scene);
	fg_buffer_add_text(&words, "Do this. Then that.");
	assert_contains(text, fg_buffer_text(&words));
	assert_lacks(text, "another event");
	assert_xpath(scene, "count(//" TAG("text") "[string-length() > 170])", "0");
}

XML_TEST(a_graph_with_nothing_in_it_says_so)
{
	fg_profile_notice(&scene->profile, "no-match", NULL, NULL, "No task is called db.");
	FG_AUTO_FREE char *text = heading(scene);
	assert_contains(text, "Total 0 faults From 0 samples No task is called db. No samples, so");
	assert_xpath(scene, "count(" FRAMES ")", "0");
	scene->graph.waits = true;
	scene_add(scene, "db", 0, 2);
	FG_AUTO_FREE char *weightless = heading(scene);
	assert_contains(weightless, "No waits have any weight");
}

XML_TEST(a_graph_of_200000_stacks_is_bounded_and_admits_it)
{
	for (unsigned i = 0; i < 200000; i++) {
		FG_AUTO_FREE char *stack = fg_format("task|f%u|g%u", i % 100, i);
		scene_add(scene, stack, 1 + i % 50, 1);
	}
	FG_AUTO_FREE char *answer =
		query(scene, "concat(count(" FRAMES "), ' ', string-length(/*) < 9000000, ' ', "
			     "contains(//*[@id='footer'], 'too narrow to be drawn'))");
	assert_string_equal(answer, "102 true true");
}

XML_TEST(more_than_10_megabytes_of_names_still_parse)
{
	scene_add(scene, "task", 1U << 30, 1);
	for (unsigned i = 0; i < 1100; i++) {
		FG_AUTO_FREE char *stack = fg_format("task|é%10000u", i);
		scene_add(scene, stack, 1, 1);
	}
	assert_xpath(scene, "string-length(/*) > 11000000", "true");
}

RUN_TESTS(cmocka_unit_test(widths_follow_weight_and_not_samples),
	  cmocka_unit_test(a_hostile_name_stays_text),
	  cmocka_unit_test(hostile_header_fields_and_notices_stay_text),
	  cmocka_unit_test(a_label_may_be_shortened_at_any_character),
	  cmocka_unit_test(a_stack_5000_deep_is_drawn_whole),
	  cmocka_unit_test(weights_near_2_to_the_63_do_not_overflow),
	  cmocka_unit_test(the_order_in_which_stacks_came_does_not_change_a_byte),
	  cmocka_unit_test(the_other_palette_takes_its_share_of_a_frame),
	  cmocka_unit_test(the_legend_names_only_what_is_in_the_graph),
	  cmocka_unit_test(the_heading_states_what_was_measured_and_how_well),
	  cmocka_unit_test(the_heading_leaves_out_what_is_unknown_or_goes_without_saying),
	  cmocka_unit_test(notices_for_this_graph_are_wrapped_and_lose_no_word),
	  cmocka_unit_test(a_graph_with_nothing_in_it_says_so),
	  cmocka_unit_test(a_graph_of_200000_stacks_is_bounded_and_admits_it),
	  cmocka_unit_test(more_than_10_megabytes_of_names_still_parse))
