/*
 * Reads the reports of memleak, from bcc or libbpf-tools: "64 bytes in 2 allocations from stack",
 * and frames under that. A report lists what is outstanding at its moment, and so includes what is
 * left of those before it. Only the last report of a run counts.
 */
#include "../input.h"
#include "tracer_frame.h"
#include <fgtrace/base/units.h>

struct leak {
	uint64_t bytes, allocations;
	uint32_t stack;
};

struct reader {
	struct fg_builder builder;
	FG_VEC(struct leak) report;
	bool open; /* the builder's frames are those of the last leak */
	bool kernel;
	uint64_t reports; /* in this run */
	uint64_t top;	  /* the most stacks that the last one may list */
};

static bool parse_leak(struct fg_line line, struct leak *leak)
{
	return fg_line_take_number(&line, &leak->bytes) && fg_line_take(&line, " bytes in ") &&
	       fg_line_take_number(&line, &leak->allocations) &&
	       fg_line_is(line, " allocations from stack");
}

/* What is left of a leak's line when the text breaks off in it. */
static bool is_broken_leak(struct fg_line line)
{
	return *line.at != '0' && fg_line_take_number(&line, &(uint64_t){ 0 }) &&
	       (!line.size || fg_line_starts(line, " b"));
}

/* "[12:00:05] Top 10 stacks with outstanding allocations:" */
static bool parse_heading(struct fg_line line, uint64_t *top)
{
	if (!fg_line_take_end(&line, " stacks with outstanding allocations:"))
		return false;
	const char *space = fg_line_find_last(line, " ");
	return space && fg_line_is_number(fg_line_between(space + 1, fg_line_end(line)), top);
}

bool fg_memleak_recognise(struct fg_input *input)
{
	struct fg_lines lines = { input };
	for (struct fg_line line; fg_lines_peek(&lines, &line);)
		if (parse_heading(line, &(uint64_t){ 0 }) ||
		    parse_leak(fg_line_trim(line), &(struct leak){ 0 }))
			return true;
	return false;
}

static void end_leak(struct reader *reader)
{
	if (reader->open)
		fg_vec_last(&reader->report)->stack = fg_builder_stack(&reader->builder);
	reader->open = false;
}

static void send_report(struct reader *reader)
{
	struct fg_builder *builder = &reader->builder;
	uint32_t bytes =
		fg_builder_event(builder, fg_line_of("outstanding-bytes"), "bytes", "mem",
				 "Wide frames allocated the most memory that was not yet freed.");
	uint32_t allocations = fg_builder_event(
		builder, fg_line_of("outstanding-allocations"), "allocations", "mem",
		"Wide frames made the most allocations that were not yet freed.");
	fg_vec_each(leak, &reader->report) {
		fg_builder_sample(builder, (struct fg_sample){ .weight = leak->bytes,
							       .event = bytes,
							       .stack = leak->stack });
		fg_builder_sample(builder, (struct fg_sample){ .weight = leak->allocations,
							       .event = allocations,
							       .stack = leak->stack });
	}
}

static void end_run(struct reader *reader)
{
	struct fg_profile *profile = reader->builder.profile;
	end_leak(reader);
	if (reader->report.len)
		send_report(reader);
	if (reader->reports > 1)
		fg_profile_notice(
			profile, "repeated-prints", NULL,
			"To see an earlier one, cut it out of the file.",
			"memleak made %s reports of what was outstanding. The last is shown.",
			fg_show_count(reader->reports).text);
	if (reader->top && reader->report.len >= reader->top)
		fg_profile_notice(profile, "top-stacks", NULL, "Run memleak with a larger -T.",
				  "memleak listed only its top %s, so there may be more stacks.",
				  fg_show_count(reader->top).text);
	reader->report.len = reader->reports = reader->top = 0;
}

static void read_frame(struct reader *reader, struct fg_line line)
{
	if (fg_line_is(line, "stack information lost")) {
		fg_builder_push_marker(&reader->builder, FG_MARKER_NO_STACK);
		return;
	}
	struct fg_tracer_frame frame = fg_tracer_frame_parse(line);
	if (reader->kernel)
		frame.kind = FG_LOCATION_KERNEL;
	fg_tracer_frame_push(&reader->builder, &frame);
}

static void read_line(struct reader *reader, struct fg_line whole)
{
	fg_line_take(&whole, "^C");
	struct fg_line line = fg_line_trim(whole);
	struct leak leak = { 0 };
	/* With -a, each allocation is listed too. libbpf-tools ends with the other two. */
	if (!line.size || fg_line_starts(line, "addr = ") || fg_line_is(whole, "done") ||
	    fg_line_ends(whole, "ed child process"))
		return;
	if (parse_leak(line, &leak)) {
		end_leak(reader);
		fg_vec_push(&reader->report, leak);
		reader->open = true;
	} else if (parse_heading(line, &reader->top)) {
		end_leak(reader);
		reader->report.len = 0;
		reader->reports++;
	} else if (fg_line_starts(whole, "Attaching to ")) {
		end_run(reader);
		reader->kernel =
			fg_line_find(line, " kernel allocators") || fg_line_find(line, " kmalloc ");
	} else if (reader->open && fg_line_is_indented(whole) && !is_broken_leak(line)) {
		read_frame(reader, line);
	} else {
		fg_lines_pass_over(&reader->builder.lines, line, reader->reports || reader->open);
	}
}

struct fg_error *fg_memleak_read(struct fg_input *input, const struct fg_reading *reading)
{
	struct reader reader = { .builder = { { input }, reading, reading->profile } };
	struct fg_line line;
	while (!reader.builder.error && fg_lines_next(&reader.builder.lines, &line))
		read_line(&reader, line);
	if (input->cut && reader.open)
		fg_builder_push_marker(&reader.builder, FG_MARKER_TRUNCATED);
	end_run(&reader);
	struct fg_error *error =
		reader.builder.samples
			? fg_builder_finish(&reader.builder, NULL)
			: fg_error_new(FG_ERROR_FORMAT, "it has no stacks: memleak's last report "
							"lists no outstanding allocations");
	fg_vec_deinit(&reader.report);
	fg_builder_deinit(&reader.builder);
	return error;
}
