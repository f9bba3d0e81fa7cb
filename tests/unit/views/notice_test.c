#include "../core/rig.h"
#include <fgtrace/base/units.h>

#define OTHER_PARTS " Other parts of the input have a notice like it."

/* Merges a segment that has only this notice. */
static void merge_facts(struct rig *whole, const char *input, struct fg_notice_facts facts)
{
	RIG(part);
	fg_profile_set_notice(&part.profile, &facts);
	fg_vec_each(notice, &part.profile.notices)
		fg_profile_merge_notice(&whole->profile, notice, input);
}

#define MERGE(whole, ...) merge_facts(whole, NULL, (struct fg_notice_facts){ .code = __VA_ARGS__ })

static const struct fg_notice *only_notice(const struct rig *rig)
{
	assert_int_equal(rig->profile.notices.len, 1);
	return &rig->profile.notices.items[0];
}

TEST(ten_losses_of_100_are_one_of_1000)
{
	RIG(rig);
	for (int i = 0; i < 10; i++)
		MERGE(&rig, "samples-lost", .subject = "cycles", .values = { 100 },
		      .detail = "Gone.");
	MERGE(&rig, "samples-lost", .subject = "faults", .values = { 0 });
	assert_string_equal(
		only_notice(&rig)->text,
		"1,000 samples of cycles came faster than they could be read, and were lost. Gone.");
	assert_contains(only_notice(&rig)->remedy, "Record fewer events");
	MERGE(&rig, "samples-lost", .subject = "cycles", .values = { UINT64_MAX });
	assert_int_equal(only_notice(&rig)->values[0], UINT64_MAX);
}

TEST(the_smallest_copy_gives_the_words_and_names_its_input)
{
	RIG(rig);
	struct fg_notice_facts facts = { .code = "stacks-stepped-down",
					 .values = { 4096 },
					 .detail = "pages" };
	merge_facts(&rig, "a", facts);
	merge_facts(&rig, "a", facts);
	assert_true(fg_starts_with(only_notice(&rig)->text, "a: "));
	merge_facts(&rig, "b",
		    (struct fg_notice_facts){
			    .code = facts.code, .detail = "nothing", .remedy = "Act." });
	merge_facts(&rig, "c", facts);
	assert_true(fg_starts_with(only_notice(&rig)->text, "b and other inputs: "));
	assert_contains(only_notice(&rig)->text, "stepped down to nothing.");
	assert_string_equal(only_notice(&rig)->remedy, "Act.");
}

TEST(gaps_are_counted_and_the_longest_keeps_its_date)
{
	RIG(rig);
	MERGE(&rig, "watch-gap", .values = { 1, FG_SECOND, FG_SECOND, 0 }, .detail = "first");
	assert_string_equal(
		only_notice(&rig)->text,
		"The 1.00 s before 1970-01-01 00:00:00 UTC could not be written: first.");
	MERGE(&rig, "watch-gap", .values = { 1, 5 * FG_SECOND, 5 * FG_SECOND, 60 * FG_SECOND },
	      .detail = "second");
	MERGE(&rig, "watch-gap", .values = { 1, FG_SECOND, FG_SECOND, 90 * FG_SECOND });
	assert_string_equal(
		only_notice(&rig)->text,
		"The 5.00 s before 1970-01-01 00:01:00 UTC could not be written: second. "
		"That is the longest of 3 gaps that last 7.00 s in all.");
}

TEST(a_share_is_of_all_parts_and_is_shown_once_one_of_them_shows_it)
{
	RIG(rig);
	MERGE(&rig, "multiplexed", .values = { 100, 100 }, .hidden = true);
	MERGE(&rig, "multiplexed", .values = { 100, 100 }, .hidden = true);
	assert_string_equal(only_notice(&rig)->text, "");
	MERGE(&rig, "multiplexed", .values = { 200, 100 });
	assert_contains(only_notice(&rig)->text, "for only 75.0% of the time.");
	assert_contains(only_notice(&rig)->remedy, "fewer hardware events");
}

TEST(a_part_without_numbers_leaves_no_sum_that_would_be_too_small)
{
	RIG(rig);
	RIG(old);
	fg_profile_notice(&old.profile, "lost", NULL, NULL, "7 were lost.");
	MERGE(&rig, "lost", .values = { 3 }, .wording = "{lost} were lost.");
	fg_profile_merge_notice(&rig.profile, only_notice(&old), NULL);
	MERGE(&rig, "lost", .values = { 5 });
	assert_string_equal(only_notice(&rig)->text, "3 were lost." OTHER_PARTS);
	assert_false(only_notice(&rig)->has_values);
}

TEST(braces_in_names_stay_text_and_a_wording_cannot_repeat_a_name)
{
	RIG(rig);
	MERGE(&rig, "lost", .subject = "{lost}", .values = { 3 }, .detail = "{subject}",
	      .wording = "{subject} {detail}{detail}{subject} {other} {lost} {");
	assert_string_equal(only_notice(&rig)->text, "{lost} {subject} {other} 3 {");
}

RUN_TESTS(cmocka_unit_test(ten_losses_of_100_are_one_of_1000),
	  cmocka_unit_test(the_smallest_copy_gives_the_words_and_names_its_input),
	  cmocka_unit_test(gaps_are_counted_and_the_longest_keeps_its_date),
	  cmocka_unit_test(a_share_is_of_all_parts_and_is_shown_once_one_of_them_shows_it),
	  cmocka_unit_test(a_part_without_numbers_leaves_no_sum_that_would_be_too_small),
	  cmocka_unit_test(braces_in_names_stay_text_and_a_wording_cannot_repeat_a_name))
