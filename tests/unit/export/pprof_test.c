#include "../core/rig.h"
#include <fgtrace/profile/exports.h>
#include <string.h>

/* Files are spelt here by their fields' numbers, so that the schema is tested and not trusted. */
enum {
	COLUMN = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	DURATION = 10,
	DEFAULT = 14
};

static void add_number(struct fg_buffer *out, unsigned field, uint64_t value)
{
	fg_buffer_add_varint(out, field << 3);
	fg_buffer_add_varint(out, value);
}

static void add_bytes(struct fg_buffer *out, unsigned field, const char *bytes, size_t size)
{
	fg_buffer_add_varint(out, field << 3 | 2);
	fg_buffer_add_varint(out, size);
	fg_buffer_add(out, bytes, size);
}

/* "1=5 4{1=2}" has the number 5 in field 1, and in field 4 a message. They nest one deep. */
static void add_row(struct fg_buffer *out, unsigned table, const char *fields)
{
	FG_AUTO_BUFFER struct fg_buffer row = { 0 };
	FG_AUTO_BUFFER struct fg_buffer inner = { 0 };
	unsigned outer = 0;
	for (char *at = (char *)fields; *at; at += *at == ' ') {
		unsigned field = (unsigned)strtoul(at, &at, 10);
		if (*at++ == '{') {
			outer = field;
			continue;
		}
		add_number(outer ? &inner : &row, field, strtoull(at, &at, 0));
		if (*at == '}') {
			add_bytes(&row, outer, inner.bytes, inner.len);
			inner.len = outer = 0;
			at++;
		}
	}
	add_bytes(out, table, row.bytes, row.len);
}

static void make_file(struct fg_buffer *file)
{
	static const char *const strings[] = {
		"",	 "samples", "count",   "wait",	"milliseconds", "/bin/app", "abcd", "main",
		"outer", "inner",   "handler", "login", "pid",		"process",  "app",
	};
	add_row(file, COLUMN, "1=1 2=2");
	add_row(file, COLUMN, "1=3 2=4");
	add_row(file, SAMPLE, "1=20 1=10 2=3 2=30 3{1=10 2=11}");
	add_row(file, SAMPLE, "1=30 1=10 2=1 2=0 3{1=12 3=77} 3{1=13 2=14}");
	add_row(file, SAMPLE, "1=40 2=2 2=5");
	add_row(file, MAPPING, "1=9 2=0x400000 3=0x500000 4=0x1000 5=5 6=6");
	add_row(file, LOCATION, "1=10 2=9 3=0x400010 4{1=1}");
	add_row(file, LOCATION, "1=20 2=9 3=0x400020 4{1=3} 4{1=2}");
	add_row(file, LOCATION, "1=30 2=9 3=0x400030");
	add_row(file, LOCATION, "1=40 3=0x1234");
	add_row(file, FUNCTION, "1=1 2=7");
	add_row(file, FUNCTION, "1=2 2=8");
	add_row(file, FUNCTION, "1=3 3=9");
	fg_array_each(string, strings)
		add_bytes(file, STRING, *string, strlen(*string));
	add_number(file, DURATION, 2000000000);
}

#define FILE_BYTES(name)                                                                           \
	FG_AUTO_BUFFER struct fg_buffer name = { 0 };                                              \
	make_file(&name)

static struct fg_error *read_bytes(struct rig *rig, const void *bytes, size_t size)
{
	FILE *file = tmpfile();
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fflush(file), 0);
	FG_AUTO_FREE char *path = fg_format("/proc/self/fd/%d", fileno(file));
	struct fg_error *error = fg_read_input(
		path, &(struct fg_reading){ &rig->profile, &rig->selector.sink, &rig->view });
	fclose(file);
	return error;
}

static void export_and_read(struct rig *from, struct rig *to)
{
	FG_AUTO_WORDS struct fg_words names = { 0 };
	assert_ok(fg_graph_names_choose(&from->profile, &from->view, &names));
	FG_AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&bytes, &size);
	fg_pprof_write(out,
		       &(struct fg_export){ &from->profile, &from->view, from->tally, &names });
	assert_int_equal(fclose(out), 0);
	assert_ok(read_bytes(to, bytes, size));
}

#define SAMPLES "[unknown] 2\napp;main;[app+0x1030] 1\nmain;outer;inner 3\n"

TEST(each_sample_type_is_an_event_and_the_last_comes_first)
{
	FILE_BYTES(file);
	for (int inlines = 0; inlines < 2; inlines++) {
		RIG(rig);
		rig.view.inlines = inlines;
		assert_ok(read_bytes(&rig, file.bytes, file.len));
		assert_folded(&rig, "samples", SAMPLES);
		assert_folded(&rig, "wait", "[unknown] 5000000\nmain;outer;inner 30000000\n");
		assert_string_equal(fg_profile_text(&rig.profile, rig.profile.header.graphs),
				    "wait,samples");
		assert_string_equal(
			fg_profile_text(&rig.profile, rig.profile.binaries.items[1].build_id),
			"abcd");
		assert_int_equal(fg_profile_window(&rig.profile), 2000000000);
	}
	RIG(rig);
	add_number(&file, DEFAULT, 1);
	assert_ok(read_bytes(&rig, file.bytes, file.len));
	assert_string_equal(fg_profile_text(&rig.profile, rig.profile.header.graphs),
			    "samples,wait");
}

TEST(labels_select_and_group)
{
	FILE_BYTES(file);
	RIG(by_pid);
	fg_vec_push(&by_pid.view.tasks.pids, 77);
	assert_ok(read_bytes(&by_pid, file.bytes, file.len));
	assert_folded(&by_pid, "samples", "app;main;[app+0x1030] 1\n");
	RIG(by_label);
	fg_words_add(&by_label.view.tasks.comms, "handler=*");
	by_label.view.by = FG_BY_THREAD;
	assert_ok(read_bytes(&by_label, file.bytes, file.len));
	assert_folded(&by_label, "samples", "handler=login;main;outer;inner 3\n");
}

TEST(values_below_zero_are_an_event_of_their_own)
{
	FILE_BYTES(file);
	add_row(&file, SAMPLE, "1=10 2=-4 2=0");
	RIG(rig);
	assert_ok(read_bytes(&rig, file.bytes, file.len));
	assert_folded(&rig, "samples", SAMPLES);
	assert_folded(&rig, "samples-decrease", "main 4\n");
	assert_string_equal(rig.profile.notices.items[0].code, "negative-values");
}

TEST(a_row_that_refers_to_nothing_is_named)
{
	static const struct {
		unsigned table;
		const char *row, *message;
	} cases[] = {
		{ SAMPLE, "1=99 2=1 2=1", "a location that is not in the file" },
		{ SAMPLE, "1=10 2=1", "one value for each sample type" },
		{ LOCATION, "1=50 4{1=99}", "a function that is not in the file" },
		{ FUNCTION, "1=4 2=99", "a string that is not in the file" },
		{ DURATION, "1=1", "the wrong type" },
	};
	fg_array_each(each, cases) {
		FILE_BYTES(file);
		add_row(&file, each->table, each->row);
		RIG(rig);
		assert_fails(read_bytes(&rig, file.bytes, file.len), each->message);
	}
}

TEST(no_cut_passes_for_a_whole_file_and_no_changed_byte_does_harm)
{
	FILE_BYTES(file);
	/* The duration is last, and a file may do without it. */
	for (size_t size = 1; size < file.len - 6; size++) {
		RIG(rig);
		FG_AUTO_ERROR struct fg_error *error = read_bytes(&rig, file.bytes, size);
		assert_non_null(error);
	}
	uint64_t seed = 1;
	unsigned accepted = 0;
	for (int run = 0; run < 3000; run++) {
		FG_AUTO_FREE char *bytes = fg_memdup(file.bytes, file.len);
		for (int i = 0; i <= run % 3; i++)
			bytes[unit_random(&seed) % file.len] =
				(char)(unit_random(&seed) >> run % 2 * 60);
		RIG(rig);
		rig.view.inlines = run % 5 == 0;
		FG_AUTO_ERROR struct fg_error *error = read_bytes(&rig, bytes, file.len);
		if (error) {
			assert_int_equal(error->code, FG_ERROR_FORMAT);
			continue;
		}
		accepted++;
		RIG(again);
		export_and_read(&rig, &again);
	}
	assert_in_range(accepted, 100, 2900);
}

TEST(text_that_starts_with_a_tag_is_not_taken_for_pprof)
{
	static const char *const texts[] = { "\n\nmain;work 1\n", "Hi;a 1\n", "2;a 1\n",
					     "P1P2P3P4 5\n", "*;a 1\n" };
	fg_array_each(text, texts) {
		RIG(rig);
		assert_ok(read_bytes(&rig, *text, strlen(*text)));
	}
}

TEST(an_export_reads_back_with_its_tasks_markers_and_fractions)
{
	RIG(from);
	uint32_t clock = rig_event(&from, "cpu-clock", "ns");
	uint32_t faults = rig_event(&from, "page-faults", "faults");
	from.profile.events.items[faults].decimals = 1;
	uint32_t task = rig_task(&from, 7, 8, "my app", "worker");
	rig_sample(&from, clock, task, rig_stack(&from, "[truncated]|a|b\xff"), 500);
	rig_sample(&from, clock, task, rig_stack(&from, "main"), UINT64_MAX);
	rig_sample(&from, faults, task, rig_stack(&from, "main|a"), 25);
	RIG(to);
	to.view.by = FG_BY_TID;
	export_and_read(&from, &to);
	assert_folded(&to, "cpu-clock",
		      "worker-7/8;[truncated];a;b\\xff 500\nworker-7/8;main 9223372036854775807\n");
	assert_folded(&to, "page-faults", "worker-7/8;main;a 2.5\n");
	GRAPH(graph, &to, "cpu-clock");
	assert_int_equal(graph.quality.truncated, 500);
	GRAPH(counted, &to, "page-faults");
	assert_string_equal(counted.unit, "faults");
}

TEST(counting_samples_keeps_weights_that_are_counts_of_samples)
{
	RIG(from);
	from.view.count_samples = true;
	rig_sample(&from, rig_event(&from, "cpu-clock", "ns"), 0, rig_stack(&from, "a"), 500);
	rig_sample(&from, rig_event(&from, "samples", "samples"), 0, rig_stack(&from, "a"), 40);
	RIG(to);
	export_and_read(&from, &to);
	assert_folded(&to, "cpu-clock", "a 1\n");
	assert_folded(&to, "samples", "a 40\n");
}

RUN_TESTS(cmocka_unit_test(counting_samples_keeps_weights_that_are_counts_of_samples),
	  cmocka_unit_test(each_sample_type_is_an_event_and_the_last_comes_first),
	  cmocka_unit_test(labels_select_and_group),
	  cmocka_unit_test(values_below_zero_are_an_event_of_their_own),
	  cmocka_unit_test(a_row_that_refers_to_nothing_is_named),
	  cmocka_unit_test(no_cut_passes_for_a_whole_file_and_no_changed_byte_does_harm),
	  cmocka_unit_test(text_that_starts_with_a_tag_is_not_taken_for_pprof),
	  cmocka_unit_test(an_export_reads_back_with_its_tasks_markers_and_fractions))
