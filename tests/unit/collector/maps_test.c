/*
 * A process's mappings, against a table with a row for each page.
 */
#include "collector/tasks/maps.h"
#include "unit.h"

#define PAGES 64
#define PAGE UINT64_C(4096)

struct page {
	uint64_t inode, offset;
};

static void assert_agree(const struct fg_maps *maps, const struct page *pages)
{
	for (uint64_t address = 0; address < PAGES * PAGE; address += PAGE / 2) {
		const struct fg_mapping *mapping = fg_maps_find(maps, address);
		const struct page *page = &pages[address / PAGE];
		assert_int_equal(mapping ? mapping->origin->mapped.inode : 0, page->inode);
		if (mapping)
			assert_int_equal(mapping->offset + address - mapping->start,
					 page->offset + address % PAGE);
	}
}

TEST(a_mapping_replaces_what_it_overlaps_and_the_rest_keeps_its_offsets)
{
	for (uint64_t seed = 1, round = 0; round < 50; round++) {
		FG_AUTO(fg_maps_deinit) struct fg_maps maps = { 0 };
		struct page pages[PAGES] = { 0 };
		for (uint64_t inode = 1; inode <= 30; inode++) {
			uint64_t first = unit_random(&seed) % PAGES;
			uint64_t after = fg_min(first + unit_random(&seed) % 20, PAGES);
			uint64_t offset = unit_random(&seed) % 100 * PAGE;
			fg_maps_add(&maps, &(struct fg_mapped){ .start = first * PAGE,
								.end = after * PAGE,
								.offset = offset,
								.path = "/lib/x",
								.inode = inode });
			for (uint64_t i = first; i < after; i++)
				pages[i] = (struct page){ inode, offset + (i - first) * PAGE };
			assert_agree(&maps, pages);
		}
		FG_AUTO(fg_maps_deinit) struct fg_maps child = { 0 };
		fg_maps_copy(&child, &maps);
		fg_maps_deinit(&maps);
		assert_agree(&child, pages);
	}
}

TEST(only_executable_lines_of_proc_are_kept_with_their_whole_paths)
{
	FG_AUTO(fg_maps_deinit) struct fg_maps maps = { 0 };
	fg_maps_parse(&maps, "1000-2000 r--p 00000000 08:02 17     /opt/my app\n"
			     "2000-3000 r-xp 00001000 fe:1a 17     /opt/my app (deleted)\n"
			     "5000-6000 rwxp 00000000 00:00 0 \n"
			     "7000-8");
	assert_int_equal(maps.len, 2);
	assert_string_equal(maps.items[0].origin->path, "/opt/my app (deleted)");
	assert_int_equal(maps.items[0].offset, 0x1000);
	assert_int_equal(maps.items[0].origin->mapped.minor, 0x1a);
	assert_string_equal(maps.items[1].origin->path, "");
}

RUN_TESTS(cmocka_unit_test(a_mapping_replaces_what_it_overlaps_and_the_rest_keeps_its_offsets),
	  cmocka_unit_test(only_executable_lines_of_proc_are_kept_with_their_whole_paths))
