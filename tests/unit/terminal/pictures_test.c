/*
 * The viewer under random keys, and the heat map's grid under random times.
 */
#include "render/heatmap/grid.h"
#include "render/terminal/viewer.h"
#include "unit.h"
#include <fgtrace/base/units.h>
#include <fgtrace/profile/graph_names.h>
#include <locale.h>

static void add_random_samples(struct fg_profile *profile, struct fg_sink *sink, uint64_t *seed)
{
	static const char *const names[] = {
		"main", "", "日本語の関数", "\033[2J\xff", "e\xcc\x81", "[sleeping]", "a(b", "😀",
	};
	/* The last stays empty. */
	static const char *const events[] = { "one", "二", "none" };
	fg_array_each(name, events) {
		uint32_t text = fg_profile_intern(profile, *name);
		fg_profile_add_event(profile, &(struct fg_event){ text, text, text });
	}
	fg_profile_notice(profile, "code", "one", "Mend it.\nSoon.", "Something is \033 amiss.");
	for (int i = 0; i < 300; i++) {
		struct fg_sample sample = { .event = i % 2 };
		sample.weight = UINT64_C(1) << unit_random(seed) % (sample.event ? 64 : 8);
		for (uint64_t depth = unit_random(seed) % 30; depth; depth--) {
			const char *name = names[unit_random(seed) % FG_COUNT(names)];
			uint32_t location = fg_profile_named_frame(
				profile, FG_LOCATION_USER, 0, fg_profile_intern(profile, name));
			sample.stack = fg_profile_stack(profile, sample.stack, location);
		}
		fg_sink_sample(sink, &sample);
	}
}

/* Returns how many rows show the cursor, between the heading and the footing. */
static int check_canvas(const struct fg_canvas *canvas, int rows)
{
	int with_cursor = 0;
	for (int y = 0; y < canvas->height; y++) {
		const struct fg_glyph *row = fg_canvas_row(canvas, y);
		bool has_cursor = false;
		for (int x = 0; x < canvas->width; x++) {
			int width = wcwidth(row[x].code);
			assert_in_range(width, 1, 2);
			has_cursor |= row[x].code == '>' && row[x].pen.emphasis & FG_REVERSE;
			if (width == 2) {
				assert_true(++x < canvas->width);
				assert_int_equal(row[x].code, 0);
			}
		}
		with_cursor += has_cursor && y >= 2 && y < 2 + rows;
	}
	return with_cursor;
}

TEST(no_keys_at_any_size_lose_the_cursor_or_a_column)
{
	static const char letters[] = "hjjjjkllHLgGzzu0ri/*nNts\t!?b e.\n\n\033\033\177";
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		skip_because("there is no C.UTF-8 locale");
	uint64_t seed = 7;
	FG_AUTO(fg_profile_deinit) struct fg_profile profile;
	fg_profile_init(&profile);
	struct fg_view view = { .by = FG_BY_NONE };
	struct fg_tally *tally = fg_tally_create(&profile, &view);
	add_random_samples(&profile, fg_tally_sink(tally), &seed);
	FG_AUTO_WORDS struct fg_words names = { 0 };
	assert_ok(fg_graph_names_choose(&profile, &view, &names));
	struct fg_viewer viewer;
	fg_viewer_init(&viewer, tally, &names, (struct fg_terminal_style){ 0 });
	unsigned graphs_seen = 0;
	for (int i = 0; i < 6000; i++) {
		fg_viewer_press(&viewer,
				(uint8_t)letters[unit_random(&seed) % (sizeof(letters) - 1)]);
		FG_AUTO(fg_canvas_deinit) struct fg_canvas canvas;
		fg_canvas_init(&canvas, 1 + (int)(unit_random(&seed) % 100),
			       1 + (int)(unit_random(&seed) % 30), i % 2 * 256);
		fg_viewer_paint(&viewer, &canvas);
		int cursors = check_canvas(&canvas, viewer.rows);
		if (viewer.page == FG_PAGE_GRAPH && viewer.tab < 2 && canvas.width >= 20 &&
		    canvas.height >= 8) {
			assert_int_equal(cursors, 1);
			graphs_seen++;
		}
	}
	assert_true(graphs_seen > 500);
	fg_viewer_deinit(&viewer);
	fg_tally_destroy(tally);
}

static void assert_weights(const struct fg_heat_grid *grid, const uint64_t wanted[3])
{
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(grid->layers.items[0].items[i].weight, wanted[i]);
}

TEST(a_wait_is_shared_among_the_cells_that_it_spans)
{
	FG_AUTO(fg_heat_grid_deinit) struct fg_heat_grid grid;
	fg_heat_grid_init(&grid, FG_SECOND);
	fg_heat_grid_add(&grid, 0, 1015 * FG_MS, 1060 * FG_MS, 90);
	assert_int_equal(grid.layers.items[0].len, 3);
	assert_weights(&grid, (uint64_t[]){ 10, 40, 40 });
	/* Columns of 2 s, which begin a cell earlier. */
	fg_heat_grid_add(&grid, 1, 990 * FG_MS, 400 * FG_SECOND, 0);
	assert_int_equal(grid.origin, 960 * FG_MS);
	assert_weights(&grid, (uint64_t[]){ 0, 50, 40 });
}

TEST(whatever_the_times_the_grid_is_bounded_and_loses_nothing)
{
	uint64_t seed = 1;
	for (unsigned bits = 20; bits <= 64; bits += 4) {
		FG_AUTO(fg_heat_grid_deinit) struct fg_heat_grid grid;
		fg_heat_grid_init(&grid, unit_random(&seed) >> (64 - bits));
		uint64_t left = 0;
		for (int i = 0; i < 50; i++) {
			uint64_t from = unit_random(&seed) >> (64 - bits);
			uint64_t weight = unit_random(&seed) >> 8;
			fg_heat_grid_add(&grid, 0, from, unit_random(&seed) >> (64 - bits), weight);
			left += weight;
		}
		const struct fg_heat_bins *bins = &grid.layers.items[0];
		assert_true(bins->len <= fg_heat_grid_bin(&grid, grid.last) + 1);
		assert_true(bins->len <= (size_t)FG_HEAT_ROWS * FG_HEAT_MOST_COLUMNS);
		fg_vec_each(bin, bins)
			left -= bin->weight;
		assert_int_equal(left, 0);
	}
}

RUN_TESTS(cmocka_unit_test(no_keys_at_any_size_lose_the_cursor_or_a_column),
	  cmocka_unit_test(a_wait_is_shared_among_the_cells_that_it_spans),
	  cmocka_unit_test(whatever_the_times_the_grid_is_bounded_and_loses_nothing))
