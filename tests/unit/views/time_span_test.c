#include "unit.h"
#include <fgtrace/base/units.h>
#include <fgtrace/profile/time_span.h>

#define MINUTE (60 * FG_SECOND)
#define HOUR (60 * MINUTE)
#define START (1000 * HOUR)

/* It began at 2026-01-31 03:00:00 UTC, which is 04:00 in the zone below. */
static const struct fg_header header = { .start = START, .wall_start = 1769828400 * FG_SECOND };

static void check(const char *text, uint64_t lasts, uint64_t from, uint64_t to)
{
	assert_int_equal(setenv("TZ", "CET-1", 1), 0);
	tzset();
	struct fg_time_span span;
	struct fg_range range;
	assert_ok(fg_time_span_parse(text, &span));
	assert_ok(fg_time_span_resolve(&span, &header, lasts ? header.wall_start + lasts : 0,
				       &range));
	assert_int_equal(range.from, from);
	assert_int_equal(range.to, to);
}

TEST(times_count_from_the_start_or_are_timestamps_and_either_end_may_be_open)
{
	check("+1.5,+3", 0, START + 1500 * FG_MS, START + 3 * FG_SECOND);
	check("+2m,", 0, START + 2 * MINUTE, UINT64_MAX);
	check(",+500ms", 0, 0, START + 500 * FG_MS);
	check("12.000000001,13", 0, 12 * FG_SECOND + 1, 13 * FG_SECOND);
}

TEST(dates_are_local_unless_they_name_a_zone)
{
	check("2026-01-31T04:10,2026-01-31 04:10:30.25", 0, START + 10 * MINUTE,
	      START + 10 * MINUTE + 30250 * FG_MS);
	check("2026-01-31T03:10:00Z,2026-01-31 03:20:00 UTC", 0, START + 10 * MINUTE,
	      START + 20 * MINUTE);
	check("2026-01-30T22:10-05:00,2026-01-31T09:00+0530", 0, START + 10 * MINUTE,
	      START + 30 * MINUTE);
	check("2026-01-31,", 0, START - 4 * HOUR, UINT64_MAX);
}

TEST(a_time_of_day_is_the_latest_that_the_input_holds)
{
	check("04:10,04:15", 0, START + 10 * MINUTE, START + 15 * MINUTE);
	check("03:59,04:01", 0, START - MINUTE, START + MINUTE);
	check(",04:01", 0, 0, START + MINUTE);
	check("04:10,04:15", 30 * HOUR, START + 24 * HOUR + 10 * MINUTE,
	      START + 24 * HOUR + 15 * MINUTE);
	check("23:50,00:10", 23 * HOUR, START + 20 * HOUR - 10 * MINUTE,
	      START + 20 * HOUR + 10 * MINUTE);
}

TEST(a_bad_range_is_refused_with_its_cause)
{
	struct fg_time_span span;
	assert_fails(fg_time_span_parse("+1", &span), "not a range");
	assert_fails(fg_time_span_parse("+3,+1", &span), "does not end after");
	assert_fails(fg_time_span_parse("25:00,", &span), "'25:00' is not a time");
	assert_fails(fg_time_span_parse("2026-02-30,", &span), "is not a time");
	assert_fails(fg_time_span_parse("-5,", &span), "is not a time");
	assert_fails(fg_time_span_parse(",noon", &span), "'noon' is not a time");
	assert_ok(fg_time_span_parse("03:10,", &span));
	assert_fails(
		fg_time_span_resolve(&span, &(struct fg_header){ 0 }, 0, &(struct fg_range){ 0 }),
		"no time of day");
}

RUN_TESTS(cmocka_unit_test(times_count_from_the_start_or_are_timestamps_and_either_end_may_be_open),
	  cmocka_unit_test(dates_are_local_unless_they_name_a_zone),
	  cmocka_unit_test(a_time_of_day_is_the_latest_that_the_input_holds),
	  cmocka_unit_test(a_bad_range_is_refused_with_its_cause))
