/*
 * Reads the dump that a Go program prints on a panic or SIGQUIT, and serves as its goroutine
 * profile with debug=2. Under each goroutine's heading, a frame has two lines: the call, and
 * indented under it the place in the source.
 */
#include "../input.h"
#include "builder.h"
#include <fgtrace/base/text.h>

struct reader {
	struct fg_builder builder;
	bool open;  /* a goroutine's frames are being read */
	bool aside; /* the frames that follow are not on any goroutine's stack */
	bool begun;
};

/* "goroutine 18 [chan receive]:". Since Go 1.23 a crash has more fields before the state. */
static bool parse_heading(struct fg_line line, uint64_t *id)
{
	return fg_line_take(&line, "goroutine ") && fg_line_take_number(&line, id) &&
	       fg_line_find(line, " [") && fg_line_ends(line, ":");
}

bool fg_goroutines_recognise(struct fg_input *input)
{
	struct fg_lines lines = { input };
	for (struct fg_line line; fg_lines_peek(&lines, &line);)
		if (parse_heading(line, &(uint64_t){ 0 }))
			return true;
	return false;
}

static void end_goroutine(struct reader *reader)
{
	struct fg_builder *builder = &reader->builder;
	if (!reader->open)
		return;
	reader->open = false;
	uint32_t event = fg_builder_event(
		builder, fg_line_of("goroutines"), "goroutines", "hot",
		"Wide frames are where the most goroutines were found, running or waiting.");
	fg_builder_sample(builder, (struct fg_sample){ .weight = 1, .event = event });
}

/* Takes the arguments off "net/http.(*conn).serve(0xc0001, {0x7a, 0x1})". */
static bool parse_call(struct fg_line line, struct fg_line *function)
{
	const char *open = fg_line_ends(line, ")") ? fg_line_find_last(line, "(") : NULL;
	if (!open)
		return false;
	*function = fg_line_between(line.at, open);
	return function->size && !fg_line_find(*function, " ");
}

/* "/src/main.go:20 +0x45", or that the goroutine's stack could not be taken. */
static bool is_place(struct fg_line line)
{
	return fg_line_is_indented(line) &&
	       (fg_line_find(line, ":") || fg_line_ends(line, "; stack unavailable"));
}

/* "rax    0xca", with which a dump on a signal ends; and the line between two threads' dumps. */
static bool is_register_or_rule(struct fg_line line)
{
	struct fg_line name = fg_line_take_word(&line);
	return fg_line_is(name, "-----") || (fg_line_starts(fg_line_trim(line), "0x") &&
					     fg_line_is_hex(fg_line_trim(line), &(uint64_t){ 0 }));
}

static void read_line(struct reader *reader, struct fg_line line)
{
	static const char *const asides[] = { "created by ", "[originating from goroutine ",
					      "runtime stack:", NULL };
	struct fg_builder *builder = &reader->builder;
	struct fg_line function = { 0 };
	uint64_t id;
	bool in_stack = reader->open || reader->aside;
	if (parse_heading(line, &id)) {
		end_goroutine(reader);
		/* Number 0 stands for the scheduler's own stack on a thread. */
		reader->open = id;
		reader->aside = !id;
		reader->begun = true;
	} else if (fg_line_starts_any(line, asides)) {
		end_goroutine(reader);
		reader->aside = true;
	} else if (in_stack && fg_line_ends(line, " frames elided...")) {
		if (reader->open)
			fg_builder_push_marker(builder, FG_MARKER_TRUNCATED);
	} else if (in_stack && parse_call(line, &function)) {
		if (reader->open) {
			fg_buffer_add(&builder->name, function.at, function.size);
			fg_builder_push(builder, fg_builder_frame(builder, FG_LOCATION_USER,
								  (struct fg_line){ 0 }));
		}
	} else if (!(in_stack && is_place(line)) && !is_register_or_rule(line)) {
		fg_lines_pass_over(&builder->lines, line, reader->begun);
	}
}

/*
 * A dump is often cut short, as by the size of runtime.Stack's buffer. A goroutine that is whole
 * ends with "created by", or in one of the functions from which Go starts.
 */
static void end_dump(struct reader *reader)
{
	static const char *const roots[] = { "main.main", "runtime.main", "runtime.goexit" };
	struct fg_builder *builder = &reader->builder;
	if (reader->open && builder->frames.len) {
		const char *root =
			fg_profile_function(builder->profile, *fg_vec_last(&builder->frames));
		bool whole = fg_ends_with(root, ".init") || strstr(root, ".init.");
		fg_array_each(name, roots)
			whole |= fg_text_equal(root, *name);
		if (!whole)
			fg_builder_push_marker(builder, FG_MARKER_TRUNCATED);
	}
	end_goroutine(reader);
}

struct fg_error *fg_goroutines_read(struct fg_input *input, const struct fg_reading *reading)
{
	struct reader reader = { .builder = { { input }, reading, reading->profile } };
	struct fg_line line;
	while (!reader.builder.error && fg_lines_next(&reader.builder.lines, &line))
		if (line.size)
			read_line(&reader, line);
	if (!input->cut)
		end_dump(&reader);
	struct fg_error *error = fg_builder_finish(&reader.builder, NULL);
	fg_builder_deinit(&reader.builder);
	return error;
}
