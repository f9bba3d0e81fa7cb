/*
 * Reads what DTrace, SystemTap and the bcc tools print: indented frames, leaf first, and under them
 * a count on a line of its own.
 */
#include "../input.h"
#include "builder.h"
#include "symbol.h"

/* A kind of graph, and the words by which a tool's banner announces it. */
struct kind {
	const char *banner, *event, *unit, *palette, *meaning;
};

static const struct kind kinds[] = {
	{ "", "samples", "samples", "hot", "Wide frames have the largest counts." },
	{ "off-CPU time (us)", "off-cpu-time", "us", "blue",
	  "Wide frames spend the most time off the CPU." },
	{ "blocked time (us)", "blocked-time", "us", "aqua",
	  "Wide frames are part of the longest waits." },
};

struct reader {
	struct fg_builder builder;
	const struct kind *kind;
	uint32_t task;
	uint64_t first_line; /* of the stack being read */
	bool wakers;	     /* "--" parts two stacks, and not the kernel from user space */
};

static bool is_indented(struct fg_line line)
{
	return line.size && fg_is_blank(*line.at);
}

bool fg_counted_recognise(struct fg_input *input)
{
	struct fg_lines lines = { input };
	bool after_frame = false;
	for (struct fg_line line; fg_lines_peek(&lines, &line);) {
		bool count = fg_line_is_number(fg_line_trim(line), &(uint64_t){ 0 });
		if (count && after_frame)
			return true;
		if (line.size)
			after_frame = !count && is_indented(line);
	}
	return false;
}

/* Some of the bcc tools print Python's b'name'. */
static struct fg_line unquote(struct fg_line text)
{
	struct fg_line inner = text;
	return fg_line_take(&inner, "b'") && fg_line_take_end(&inner, "'") ? inner : text;
}

/* Parts "NAME (12)", "NAME [12]" or "NAME 12". */
static bool take_pid(struct fg_line *line, const char *open, const char *close, uint64_t *pid)
{
	struct fg_line text = *line;
	const char *at = fg_line_take_end(&text, close) ? fg_line_find_last(text, open) : NULL;
	if (!at || !fg_line_is_number(fg_line_between(at + strlen(open), fg_line_end(text)), pid))
		return false;
	*line = unquote(fg_line_trim(fg_line_between(text.at, at)));
	return true;
}

/* The ways in which the bcc tools name a stack's task. */
static bool read_task(struct reader *reader, struct fg_line line)
{
	struct fg_builder *builder = &reader->builder;
	uint64_t pid = 0;
	bool waker = fg_line_take(&line, "waker: ");
	bool target = !waker && fg_line_take(&line, "target: ");
	if (waker || target) {
		line = fg_line_trim(line);
		take_pid(&line, " ", "", &pid);
		reader->wakers = true;
	} else if (fg_line_take(&line, "- ") ? !take_pid(&line, " (", ")", &pid)
					     : !take_pid(&line, " [", "]", &pid)) {
		return false;
	}
	/* Of waker and target, the one above the frames is the leaf. */
	if ((waker || target) && !builder->frames.len) {
		fg_symbol_add(&builder->name, unquote(line), false);
		fg_builder_push(builder,
				fg_builder_frame(builder, FG_LOCATION_USER, (struct fg_line){ 0 }));
	} else {
		reader->task = fg_builder_task(builder, pid, 0, unquote(line), true);
	}
	return true;
}

/* DTrace's "  0  64091   :tick-60s" says which probe printed what follows. */
static bool is_probe(struct fg_line line)
{
	uint64_t unused;
	struct fg_line cpu = fg_line_take_word(&line);
	struct fg_line id = fg_line_take_word(&line);
	return fg_line_is_number(cpu, &unused) && fg_line_is_number(id, &unused) &&
	       fg_line_find(line, ":");
}

/* Leaves the symbol of SystemTap's "0xffffffff8103ce3b : native_safe_halt+0xb/0x10 [kernel]". */
static void take_stap_fields(struct fg_line *line, struct fg_line *binary, uint64_t *address)
{
	struct fg_line rest = *line;
	struct fg_line first = fg_line_take_word(&rest);
	if (!fg_line_starts(first, "0x") || !fg_line_is_hex(first, address) || !rest.size)
		return;
	fg_line_take_end(&rest, " (inexact)");
	const char *open = fg_line_ends(rest, "]") ? fg_line_find_last(rest, " [") : NULL;
	if (open) {
		*binary = fg_line_between(open + 2, fg_line_end(rest) - 1);
		fg_symbol_take_offset(binary, &(uint64_t){ 0 });
		rest = fg_line_between(rest.at, open);
	}
	fg_line_take(&rest, " :");
	*line = rest.size ? fg_line_trim(rest) : first;
}

/* The frames so far were the kernel's: bcc says so when it comes to user space. */
static void make_kernel(struct fg_builder *builder)
{
	struct fg_profile *profile = builder->profile;
	fg_vec_each(id, &builder->frames) {
		struct fg_location location = profile->locations.items[*id];
		if (location.kind == FG_LOCATION_USER)
			*id = fg_profile_named_frame(profile, FG_LOCATION_KERNEL, location.binary,
						     profile->names.items[location.name].function);
	}
}

static void add_frames(struct fg_builder *builder, struct fg_line line)
{
	struct fg_line binary = { 0 };
	uint64_t address = 0;
	take_stap_fields(&line, &binary, &address);
	line = unquote(line);
	fg_symbol_take_offset(&line, &(uint64_t){ 0 });
	enum fg_location_kind kind = fg_binary_kind(binary, address);
	FG_AUTO_VEC struct fg_ids locations = { 0 };
	do {
		struct fg_line symbol = fg_symbol_take_outermost(&line);
		/* As in stackcollapse.pl, only a method loses its arguments. */
		struct fg_line bare = fg_symbol_without_arguments(symbol);
		fg_symbol_add(&builder->name, fg_line_find(bare, "::") ? bare : symbol,
			      fg_line_find(symbol, ";"));
		if (locations.len)
			fg_buffer_add_text(&builder->name, "_[i]");
		fg_vec_push(&locations, fg_builder_frame(builder, kind, binary));
	} while (line.size && locations.len < FG_DEEPEST_STACK);
	while (locations.len)
		fg_builder_push(builder, locations.items[--locations.len]);
}

/* Frames that no count follows. */
static void drop_stack(struct reader *reader)
{
	struct fg_builder *builder = &reader->builder;
	if (builder->frames.len && builder->samples)
		fg_lines_reject_at(
			&builder->lines,
			fg_line_of(fg_profile_function(builder->profile, builder->frames.items[0])),
			reader->first_line);
	builder->frames.len = reader->task = 0;
}

/* Above the first stack, it is a banner, a prompt or a warning. */
static void read_outer_line(struct reader *reader, struct fg_line line)
{
	if (!reader->builder.samples) {
		drop_stack(reader);
		fg_array_each(kind, kinds)
			if (kind != kinds && fg_line_find(line, kind->banner))
				reader->kind = kind;
	} else if (!fg_line_ends(line, "FUNCTION:NAME") && !fg_line_is(line, "Detaching...") &&
		   !fg_line_is(line, "^C")) {
		fg_lines_reject(&reader->builder.lines, line);
	}
}

static void read_line(struct reader *reader, struct fg_line whole)
{
	struct fg_builder *builder = &reader->builder;
	struct fg_line line = fg_line_trim(whole);
	struct fg_sample sample = { .task = reader->task };
	if (!builder->frames.len)
		reader->first_line = builder->lines.number;
	if (fg_line_is_number(line, &sample.weight)) {
		const struct kind *kind = reader->kind;
		sample.event = fg_builder_event(builder, fg_line_of(kind->event), kind->unit,
						kind->palette, kind->meaning);
		fg_builder_sample(builder, sample);
		reader->task = 0;
	} else if (!is_indented(whole)) {
		read_outer_line(reader, line);
	} else if (is_probe(line)) {
		drop_stack(reader);
	} else if (fg_line_starts(line, "-- ") && fg_line_ends(line, " --")) {
		add_frames(builder, fg_line_of("--"));
	} else if (fg_line_is(line, "--")) {
		if (!reader->wakers)
			make_kernel(builder);
	} else if (!read_task(reader, line)) {
		add_frames(builder, line);
	}
}

struct fg_error *fg_counted_read(struct fg_input *input, const struct fg_reading *reading)
{
	struct reader reader = { { { input }, reading, reading->profile }, kinds };
	struct fg_line line;
	while (!reader.builder.error && fg_lines_next(&reader.builder.lines, &line))
		if (line.size)
			read_line(&reader, line);
	drop_stack(&reader);
	struct fg_error *error = fg_builder_finish(&reader.builder, NULL);
	fg_builder_deinit(&reader.builder);
	return error;
}
