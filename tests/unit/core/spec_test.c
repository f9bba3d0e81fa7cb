#include "rig.h"
#include <fgtrace/events/spec.h>
#include <inttypes.h>

struct host {
	char *directory;
	struct fg_tracefs *tracefs;
	struct fg_event_specs specs;
};

static void add_tracepoint(const char *directory, const char *system, const char *name, int id)
{
	FG_AUTO_FREE char *enable = fg_format("events/%s/enable", system);
	FG_AUTO_FREE char *path = fg_format("events/%s/%s/format", system, name);
	FG_AUTO_FREE char *format =
		fg_format("name: %s\nID: %d\nformat:\n"
			  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			  "\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;\n\n"
			  "print fmt: \"pid=%%d\", REC->pid\n",
			  name, id);
	unit_write_text(directory, enable, "0\n");
	unit_write_text(directory, path, format);
}

static struct host make_host(bool tracepoints)
{
	struct host host = { unit_make_directory() };
	if (tracepoints) {
		add_tracepoint(host.directory, "sched", "sched_waking", 301);
		add_tracepoint(host.directory, "sched", "sched_switch", 300);
		add_tracepoint(host.directory, "block", "block_rq_issue", 77);
	}
	host.tracefs = fg_tracefs_create(host.directory);
	return host;
}

static void host_deinit(struct host *host)
{
	fg_event_specs_deinit(&host->specs);
	fg_tracefs_destroy(host->tracefs);
	unit_remove_directory(host->directory);
}

#define HOST(name, tracepoints) FG_AUTO(host_deinit) struct host name = make_host(tracepoints)

static struct fg_error *parse(struct host *host, const char *text)
{
	return fg_event_specs_parse(&host->specs, text, host->tracefs);
}

TEST(lists_and_terms_add_up_over_several_arguments)
{
	HOST(host, true);
	assert_ok(parse(&host, "CS,page-faults/period=0x10,name=faults/, cycles/freq=999/"));
	assert_ok(parse(&host, "off_cpu//,sched:sched_switch/period=2/"));
	struct fg_buffer out = { 0 };
	fg_vec_each(spec, &host.specs)
		fg_buffer_printf(&out, "%s %s %d %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
				 spec->requested, spec->name, spec->renamed, spec->type.config,
				 spec->period, spec->frequency);
	assert_text(fg_buffer_take(&out),
		    "CS context-switches 0 3 0 0\n"
		    "page-faults/period=0x10,name=faults/ faults 1 2 16 0\n"
		    "cycles/freq=999/ cycles 0 0 0 999\n"
		    "off_cpu// off-cpu 0 0 0 0\n"
		    "sched:sched_switch/period=2/ sched:sched_switch 0 300 2 0\n");
}

TEST(each_mistake_is_a_usage_error_that_explains_itself)
{
	static const char *const rows[][2] = {
		{ "", "name is missing" },
		{ "cs,", "name is missing" },
		{ "cs/period=1", "between two slashes" },
		{ "cs/period=1/x", "between two slashes" },
		{ "cs/period=0/", "period: 0 is not between 1" },
		{ "cs/period/", "not a whole number" },
		{ "cs/speed=1/", "unknown term 'speed'" },
		{ "cs/freq=9/", "use period=N" },
		{ "cycles/freq=9,period=9/", "exclude each other" },
		{ "cs/name=.hidden/", "letters, digits" },
		{ "cs/name=/", "letters, digits" },
		{ "cs/name=cycles/", "name of another event" },
		{ "off-cpu/period=1/", "take no terms" },
		{ "cs:pp", "only hardware events have a precision" },
		{ "cache-mises", "did you mean cache-misses" },
		{ "sched:sched_swich", "did you mean sched:sched_switch" },
		{ "sched_waking", "did you mean sched:sched_waking" },
		{ "zzzzzz", "unknown event 'zzzzzz'\n'fgtrace list'" },
		{ "sched:", "unknown event" },
		{ "a:b:c", "unknown event" },
	};
	HOST(host, true);
	fg_array_each(row, rows) {
		struct fg_error *error = parse(&host, (*row)[0]);
		assert_true(error && error->code == FG_ERROR_USAGE);
		assert_fails(error, (*row)[1]);
	}
}

TEST(tracepoints_are_listed_in_order_and_parsed_once)
{
	HOST(host, true);
	FG_AUTO_WORDS struct fg_words names = { 0 };
	assert_ok(fg_tracefs_names(host.tracefs, &names));
	assert_text(fg_words_join(&names, " "),
		    "block:block_rq_issue sched:sched_switch sched:sched_waking");
	struct tep_event *event;
	struct tep_event *again;
	assert_ok(fg_tracefs_find(host.tracefs, "sched:sched_waking", &event));
	assert_int_equal(event->id, 301);
	assert_int_equal(tep_find_field(event, "pid")->offset, 8);
	assert_ok(fg_tracefs_find(host.tracefs, "sched:sched_waking", &again));
	assert_ptr_equal(again, event);
	assert_ok(fg_tracefs_find(host.tracefs, "block:../sched/sched_switch", &event));
	assert_null(event);
}

TEST(a_format_that_cannot_be_parsed_is_an_error)
{
	HOST(host, true);
	unit_write_text(host.directory, "events/sched/odd/format", "nonsense\n");
	struct tep_event *event;
	assert_fails(fg_tracefs_find(host.tracefs, "sched:odd", &event), "cannot be parsed");
}

TEST(without_tracefs_a_tracepoint_is_unavailable_and_mistakes_are_still_mistakes)
{
	HOST(host, false);
	assert_ok(parse(&host, "sched:sched_switch"));
	assert_contains(host.specs.items[0].unavailable->message, "cannot read the tracepoints");
	assert_fails(parse(&host, "cycles:S"), "the modifier 'S' is not supported");
	assert_fails(parse(&host, "zzzzzz"), "unknown event");
}

RUN_TESTS(cmocka_unit_test(lists_and_terms_add_up_over_several_arguments),
	  cmocka_unit_test(each_mistake_is_a_usage_error_that_explains_itself),
	  cmocka_unit_test(tracepoints_are_listed_in_order_and_parsed_once),
	  cmocka_unit_test(a_format_that_cannot_be_parsed_is_an_error),
	  cmocka_unit_test(
		  without_tracefs_a_tracepoint_is_unavailable_and_mistakes_are_still_mistakes))
