#include "../core/tape.h"
#include <fgtrace/base/file.h>
#include <fgtrace/base/units.h>
#include <fgtrace/profile/inputs.h>
#include <fgtrace/profile/segments.h>

#define WALL (1769828400 * FG_SECOND)
#define SEGMENTS 10
#define SEGMENT_SECONDS 60
#define AT(seconds) ((uint64_t)(1000 + (seconds)) * FG_SECOND)

/* A wait of the one thread, in seconds from the start of the watch. */
struct true_wait {
	unsigned start, wake, end;
};

static uint64_t clamp(unsigned seconds, uint64_t from, uint64_t to)
{
	return fg_min(fg_max(AT(seconds), from), to);
}

/* The piece of a wait that a recorder leaves in a segment. Only the first has the stack. */
static void write_piece(struct rig *rig, struct tape *tape, const struct true_wait *whole)
{
	uint64_t from = rig->profile.header.start;
	uint64_t to = rig->profile.status.end;
	struct fg_wait wait = {
		.start = clamp(whole->start, from, to),
		.wake = clamp(whole->wake, from, to),
		.end = clamp(whole->end, from, to),
		.task = rig_task(rig, 1, 1, "app", "app"),
		.stack = AT(whole->start) >= from ? rig_stack(rig, "main|hang") : 0,
		.state = FG_STATE_SLEEPING,
		.flags = (AT(whole->start) <= from ? FG_WAIT_OPEN_START : 0) |
			 (AT(whole->end) > to ? FG_WAIT_OPEN_END : 0),
	};
	wait.blocked_weight = wait.wake - wait.start;
	wait.runnable_weight = wait.end - wait.wake;
	if (AT(whole->wake) > from && AT(whole->wake) <= to)
		wait.waker = rig_task(rig, 2, 2, "waker", "waker");
	if (wait.start < wait.end)
		fg_sink_wait(tape->sink, &wait);
}

/* Returns the segment's path, which the caller frees. */
static char *write_segment(const char *directory, unsigned number, const struct true_wait *wait)
{
	RIG(rig);
	unsigned seconds = number * SEGMENT_SECONDS;
	rig.profile.header = (struct fg_header){ .start = AT(seconds),
						 .wall_start = WALL + seconds * FG_SECOND };
	rig.profile.status =
		(struct fg_status){ .end = AT(seconds + SEGMENT_SECONDS), .finished = true };
	rig_event(&rig, "off-cpu", "ns");
	TAPE(tape, &rig.profile);
	write_piece(&rig, &tape, wait);
	tape_flush(&tape);
	FG_AUTO_FREE char *name = fg_segment_name(number + 1, rig.profile.header.wall_start);
	char *path = fg_path_within(directory, name);
	FILE *file = fopen(path, "we");
	assert_non_null(file);
	assert_int_equal(fwrite(tape.bytes.bytes, 1, tape.bytes.len, file), tape.bytes.len);
	assert_int_equal(fclose(file), 0);
	return path;
}

/* How a watch is read. */
struct request {
	const char *time;
	unsigned min_wait, max_wait; /* in seconds */
	bool file_by_file;
	unsigned missing; /* the number of a segment that was never written; 0 for none */
};

/* What the view keeps of the waits. */
struct result {
	struct fg_sink sink;
	size_t count;
	struct fg_wait last;
};

static void keep(struct fg_sink *sink, struct fg_record record)
{
	struct result *result = fg_container_of(sink, struct result, sink);
	if (record.kind != FG_RECORD_WAIT || record.wait->flags & FG_WAIT_CONTEXT)
		return;
	result->count++;
	result->last = *record.wait;
}

static struct result read_watch(struct true_wait wait, struct request request)
{
	char *directory = unit_make_directory();
	FG_AUTO_WORDS struct fg_words files = { 0 };
	for (unsigned number = 0; number < SEGMENTS; number++)
		if (number + 1 != request.missing)
			fg_vec_push(&files, write_segment(directory, number, &wait));
	FG_AUTO_WORDS struct fg_words whole = { 0 };
	fg_words_add(&whole, directory);

	RIG(rig);
	struct result result = { .sink.put = keep };
	rig.selector.output = &result.sink;
	rig.view.min_wait = request.min_wait * FG_SECOND;
	rig.view.max_wait = request.max_wait * FG_SECOND;
	if (request.time)
		assert_ok(fg_view_set_time(&rig.view, request.time));
	bool estimated;
	assert_ok(fg_read_inputs(
		request.file_by_file ? &files : &whole,
		&(struct fg_reading){ &rig.profile, &rig.selector.sink, &rig.view }, &estimated));
	unit_remove_directory(directory);
	return result;
}

TEST(a_wait_across_segments_is_one_wait_with_its_stack_and_its_waker)
{
	/* It is woken in its last segment, or in an earlier one and then queues. */
	static const struct true_wait waits[] = { { 30, 570, 571 }, { 30, 400, 571 } };
	fg_array_each(wait, waits) {
		for (int file_by_file = 0; file_by_file < 2; file_by_file++) {
			struct result result =
				read_watch(*wait, (struct request){ .file_by_file = file_by_file });
			assert_int_equal(result.count, 1);
			assert_int_equal(result.last.start, AT(wait->start));
			assert_int_equal(result.last.wake, AT(wait->wake));
			assert_int_equal(result.last.end, AT(wait->end));
			assert_int_equal(result.last.blocked_weight,
					 AT(wait->wake) - AT(wait->start));
			assert_int_equal(result.last.runnable_weight,
					 AT(wait->end) - AT(wait->wake));
			assert_int_equal(result.last.flags, 0);
			assert_true(result.last.stack && result.last.waker);
		}
	}
}

TEST(a_hang_that_outlasts_the_watch_is_open_at_both_ends)
{
	struct result result = read_watch((struct true_wait){ 0, 900, 900 }, (struct request){ 0 });
	assert_int_equal(result.count, 1);
	assert_int_equal(result.last.blocked_weight, 600 * FG_SECOND);
	assert_int_equal(result.last.flags, FG_WAIT_OPEN_START | FG_WAIT_OPEN_END);
}

TEST(nothing_is_joined_over_a_time_that_was_not_watched)
{
	struct result result =
		read_watch((struct true_wait){ 0, 900, 900 }, (struct request){ .missing = 4 });
	assert_int_equal(result.count, 2);
	assert_int_equal(result.last.blocked_weight, 360 * FG_SECOND);
}

TEST(a_wait_is_kept_by_its_whole_length_whatever_the_range_shows_of_it)
{
	static const struct {
		struct request request;
		unsigned seconds_shown;
	} cases[] = {
		{ { .min_wait = 540 }, 540 },
		{ { .min_wait = 541 }, 0 },
		{ { .max_wait = 539 }, 0 },
		{ { .time = "+250,+260", .min_wait = 540 }, 10 },
		{ { .time = "+250,+260", .min_wait = 541 }, 0 },
		{ { .time = "+250,+260", .max_wait = 100 }, 0 },
		{ { .time = "+230,+310", .max_wait = 540 }, 80 },
	};
	fg_array_each(row, cases) {
		struct result result = read_watch((struct true_wait){ 30, 570, 570 }, row->request);
		assert_int_equal(result.count, row->seconds_shown != 0);
		assert_int_equal(result.last.blocked_weight, row->seconds_shown * FG_SECOND);
	}
}

RUN_TESTS(cmocka_unit_test(a_wait_across_segments_is_one_wait_with_its_stack_and_its_waker),
	  cmocka_unit_test(a_hang_that_outlasts_the_watch_is_open_at_both_ends),
	  cmocka_unit_test(nothing_is_joined_over_a_time_that_was_not_watched),
	  cmocka_unit_test(a_wait_is_kept_by_its_whole_length_whatever_the_range_shows_of_it))
