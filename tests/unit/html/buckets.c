#include "render/html/buckets.h"
#include "unit.h"
#include <fgtrace/base/units.h>

#define START (1000 * FG_SECOND)
#define HOUR (3600 * FG_SECOND)
#define BUCKETS(name)                                                                              \
	FG_AUTO(fg_buckets_deinit) struct fg_buckets name;                                         \
	fg_buckets_init(&(name), START)

/* A finished strand's weight in the buckets that start from one time up to another. */
static uint64_t weight_between(const struct fg_buckets *buckets, uint32_t strand, uint64_t from,
			       uint64_t to)
{
	FG_AUTO_VEC struct fg_runs runs = { 0 };
	fg_buckets_get(buckets, strand, &runs);
	uint64_t sum = 0;
	fg_vec_each(run, &runs) {
		assert_true(run->first + run->length <= fg_buckets_count(buckets));
		uint64_t inside = 0;
		for (uint64_t at = run->first; at < run->first + run->length; at++) {
			uint64_t time = buckets->origin + at * buckets->width;
			inside += time >= from && time < to;
		}
		sum += fg_scale(run->weight, inside, run->length);
	}
	return sum;
}

TEST(a_long_wait_is_three_runs_and_counts_in_each_bucket_for_its_part)
{
	BUCKETS(buckets);
	fg_buckets_add(&buckets, 1, START + 15 * FG_MS, START + 60003 * FG_MS, 59988 * FG_MS);
	fg_buckets_finish(&buckets, START, START + 61 * FG_SECOND);
	assert_int_equal(buckets.starts[2], 3);
	assert_int_equal(fg_buckets_count(&buckets), 3050);
	assert_int_equal(weight_between(&buckets, 1, 0, START + 20 * FG_MS), 5 * FG_MS);
	assert_int_equal(weight_between(&buckets, 1, START + FG_SECOND, START + 3 * FG_SECOND),
			 2 * FG_SECOND);
	assert_int_equal(weight_between(&buckets, 1, START + 60 * FG_SECOND, UINT64_MAX),
			 3 * FG_MS);
}

TEST(a_busy_day_stays_within_its_bound_and_keeps_each_hours_weight)
{
	enum {
		STRANDS = 20,
		MOST = 30000
	};
	BUCKETS(buckets);
	buckets.most_runs = MOST;
	uint64_t seed = 1;
	uint64_t by_hour[24] = { 0 };
	for (uint64_t time = 0; time < 24 * HOUR; time += 250 * FG_MS) {
		uint64_t weight = 1 + unit_random(&seed) % 1000;
		fg_buckets_add(&buckets, unit_random(&seed) % STRANDS, START + time, START + time,
			       weight);
		by_hour[time / HOUR] += weight;
		assert_true(buckets.runs.len <= MOST);
	}
	fg_buckets_finish(&buckets, START, START + 24 * HOUR);
	assert_int_equal(buckets.width, 60 * FG_SECOND);
	for (uint64_t hour = 0; hour < 24; hour++) {
		uint64_t sum = 0;
		for (uint32_t strand = 0; strand < STRANDS; strand++)
			sum += weight_between(&buckets, strand, START + hour * HOUR,
					      START + (hour + 1) * HOUR);
		assert_int_equal(sum, by_hour[hour]);
	}
}

TEST(widening_leaves_enough_buckets_for_a_timeline)
{
	BUCKETS(buckets);
	buckets.most_runs = 1;
	for (uint64_t time = START; time < START + HOUR; time += FG_SECOND)
		fg_buckets_add(&buckets, 0, time, time, 1);
	assert_in_range(fg_buckets_count(&buckets), FG_FEWEST_BUCKETS / 5, FG_FEWEST_BUCKETS);
}

TEST(records_from_before_the_origin_keep_their_places)
{
	BUCKETS(buckets);
	for (uint64_t second = 1010; second >= 990; second--)
		fg_buckets_add(&buckets, 0, second * FG_SECOND, second * FG_SECOND, second);
	fg_buckets_finish(&buckets, START, START);
	for (uint64_t second = 990; second <= 1010; second++)
		assert_int_equal(
			weight_between(&buckets, 0, second * FG_SECOND, second * FG_SECOND + 1),
			second);
}

TEST(a_wider_bucket_takes_in_the_part_of_a_cover_that_it_spans)
{
	BUCKETS(buckets);
	struct fg_cover cover = { .ns = 50 * FG_MS, .scale = 1.25 };
	fg_buckets_add_point(&buckets, 0, START + 130 * FG_MS, 400, cover);
	fg_buckets_finish(&buckets, START, START + HOUR);
	assert_int_equal(buckets.width, 100 * FG_MS);
	const struct fg_bucket_run *run = buckets.sorted;
	assert_int_equal(run->first, 1);
	assert_int_equal(run->weight, 400);
	assert_float_equal(run->excess, 100, 0.01);
	assert_float_equal(run->early, 200, 0.01);
	assert_float_equal(run->reach, 20e6, 10);
}

TEST(the_ends_of_time_lose_no_weight)
{
	BUCKETS(buckets);
	fg_buckets_add(&buckets, 0, START, START + HOUR, 1000);
	fg_buckets_add(&buckets, 0, UINT64_MAX, UINT64_MAX, 20);
	fg_buckets_add(&buckets, 0, 0, UINT64_MAX, 300);
	fg_buckets_add(&buckets, 0, START, 1, 4);
	fg_buckets_finish(&buckets, 0, UINT64_MAX);
	assert_true(fg_buckets_count(&buckets) <= FG_MOST_BUCKETS);
	assert_int_equal(weight_between(&buckets, 0, 0, UINT64_MAX), 1324);
}

RUN_TESTS(cmocka_unit_test(a_long_wait_is_three_runs_and_counts_in_each_bucket_for_its_part),
	  cmocka_unit_test(a_busy_day_stays_within_its_bound_and_keeps_each_hours_weight),
	  cmocka_unit_test(widening_leaves_enough_buckets_for_a_timeline),
	  cmocka_unit_test(records_from_before_the_origin_keep_their_places),
	  cmocka_unit_test(a_wider_bucket_takes_in_the_part_of_a_cover_that_it_spans),
	  cmocka_unit_test(the_ends_of_time_lose_no_weight))
