/*
 * Reads the maps that bpftrace prints, "@name[KEY, KEY]: COUNT", where a key that is a stack has a
 * line for each frame. Each map is an event.
 */
#include "../input.h"
#include "builder.h"
#include "symbol.h"

/* Some frames of an entry, leaf first. */
struct stack {
	size_t from, to;
	bool kernel;
};

struct reader {
	struct fg_builder builder;
	struct fg_buffer map; /* the name of the entry being read; empty if there is none */
	uint64_t map_line;
	struct fg_ids frames;
	FG_VEC(struct stack) stacks;
	struct fg_ids words; /* text: the other keys, in their order */
	bool in_stack;
};

/* The kernel's outermost functions, on x86-64 and arm64. */
static const char *const kernel_roots[] = {
	"entry_SYSCALL",	"do_syscall_64", "ret_from_fork", "asm_", "secondary_startup_64",
	"common_startup_64",	"el0_",		 "el0t_",	  "el1_", "el1h_",
	"__secondary_switched",
};

/* Takes "@name[". */
static bool take_opening(struct fg_line *line, struct fg_line *name)
{
	const char *bracket = fg_line_find(*line, "[");
	if (!fg_line_starts(*line, "@") || !bracket)
		return false;
	*name = fg_line_between(line->at, bracket);
	if (fg_line_find(*name, " ") || fg_line_find(*name, ";"))
		return false;
	*line = fg_line_after(*line, name->size + 1);
	return true;
}

/* Takes "]: 12" off the end. */
static bool take_closing(struct fg_line *line, uint64_t *count)
{
	const char *close = fg_line_find_last(*line, "]: ");
	if (!close || !fg_line_is_number(fg_line_between(close + 3, fg_line_end(*line)), count))
		return false;
	*line = fg_line_between(line->at, close);
	return true;
}

bool fg_bpftrace_recognise(struct fg_input *input)
{
	struct fg_lines lines = { input };
	struct fg_line name;
	for (struct fg_line line; fg_lines_peek(&lines, &line);) {
		fg_line_take(&line, "^C");
		if (take_opening(&line, &name) && (!line.size || fg_line_ends(line, ",") ||
						   take_closing(&line, &(uint64_t){ 0 })))
			return true;
	}
	return false;
}

static void add_words(struct reader *reader, struct fg_line keys)
{
	reader->in_stack = false;
	fg_line_take_end(&keys, ",");
	while (keys.size && reader->words.len < FG_DEEPEST_STACK) {
		const char *comma = fg_line_find(keys, ", ");
		struct fg_line word = fg_line_between(keys.at, comma ?: fg_line_end(keys));
		keys = fg_line_after(keys, word.size + (comma ? 2 : 0));
		if (word.size)
			fg_vec_push(&reader->words, fg_builder_text(&reader->builder, word));
	}
}

/* "vfs_read+142", or in perf's style "ffffffff8102a4b1 vfs_read+142 ([kernel.kallsyms])". */
static void add_frame(struct reader *reader, struct fg_line line)
{
	struct fg_builder *builder = &reader->builder;
	if (reader->frames.len > FG_DEEPEST_STACK)
		return;
	if (!reader->in_stack)
		fg_vec_push(&reader->stacks, (struct stack){ reader->frames.len });
	reader->in_stack = true;
	struct fg_line rest = line;
	struct fg_line binary = { 0 };
	uint64_t address = 0;
	if (fg_line_is_hex(fg_line_take_word(&rest), &address) && rest.size) {
		fg_symbol_take_binary(&rest, &binary);
		line = fg_line_trim(rest);
	}
	struct stack *stack = fg_vec_last(&reader->stacks);
	stack->kernel |= fg_binary_kind(binary, address) == FG_LOCATION_KERNEL;
	fg_array_each(root, kernel_roots)
		stack->kernel |= fg_line_starts(line, *root);
	fg_vec_push(&reader->frames, fg_builder_text(builder, line));
	stack->to = reader->frames.len;
}

static void push_text(struct fg_builder *builder, uint32_t text, enum fg_location_kind kind)
{
	fg_builder_push(builder, fg_profile_named_frame(builder->profile, kind, 0, text));
}

static void forget_entry(struct reader *reader)
{
	reader->map.len = reader->frames.len = reader->stacks.len = reader->words.len = 0;
	reader->in_stack = false;
}

/* Whatever the order of the keys, the kernel's stack goes on top and the words at the root. */
static void end_entry(struct reader *reader, uint64_t count)
{
	struct fg_builder *builder = &reader->builder;
	for (int kernel = 1; kernel >= 0; kernel--)
		fg_vec_each(stack, &reader->stacks)
			for (size_t i = stack->from; stack->kernel == kernel && i < stack->to; i++)
				push_text(builder, reader->frames.items[i],
					  kernel ? FG_LOCATION_KERNEL : FG_LOCATION_USER);
	/* The first word that is no number is taken for the task's name. */
	struct fg_line comm = { 0 };
	size_t comm_at = 0;
	for (; comm_at < reader->words.len && !comm.size; comm_at++) {
		struct fg_line word =
			fg_line_of(fg_profile_text(builder->profile, reader->words.items[comm_at]));
		if (!fg_line_is_number(word, &(uint64_t){ 0 }))
			comm = word;
	}
	for (size_t i = reader->words.len; i > 0; i--)
		if (!comm.size || i != comm_at)
			push_text(builder, reader->words.items[i - 1], FG_LOCATION_USER);

	struct fg_line name = { reader->map.bytes + 1, reader->map.len - 1 };
	struct fg_sample sample = { .weight = count };
	sample.event = fg_builder_event(
		builder, name.size ? name : fg_line_of("samples"), name.size ? "counts" : "samples",
		"hot", "Wide frames have the largest values in this bpftrace map.");
	sample.task = comm.size ? fg_builder_task(builder, 0, 0, comm, true) : 0;
	fg_builder_sample(builder, sample);
	forget_entry(reader);
}

/* An entry without an end, or whose value is not a count, such as a histogram. */
static void drop_entry(struct reader *reader)
{
	if (!reader->map.len)
		return;
	fg_buffer_add_char(&reader->map, '[');
	fg_lines_reject_at(&reader->builder.lines,
			   (struct fg_line){ reader->map.bytes, reader->map.len },
			   reader->map_line);
	forget_entry(reader);
}

static void read_line(struct reader *reader, struct fg_line line)
{
	struct fg_builder *builder = &reader->builder;
	struct fg_line name;
	uint64_t count;
	fg_line_take(&line, "^C");
	bool opens = take_opening(&line, &name);
	if (opens) {
		drop_entry(reader);
		fg_buffer_add(&reader->map, name.at, name.size);
		reader->map_line = builder->lines.number;
	}
	if (!line.size)
		return;
	if (!reader->map.len) {
		if (builder->samples && !fg_line_starts(line, "Attach"))
			fg_lines_reject(&builder->lines, line);
	} else if (take_closing(&line, &count)) {
		add_words(reader, line);
		end_entry(reader, count);
	} else if (opens || *line.at == ',') {
		add_words(reader, line);
	} else if (fg_line_ends(line, "]:") || fg_line_find(line, "]: ")) {
		drop_entry(reader);
	} else {
		add_frame(reader, fg_line_trim(line));
	}
}

struct fg_error *fg_bpftrace_read(struct fg_input *input, const struct fg_reading *reading)
{
	struct reader reader = { { { input }, reading, reading->profile } };
	struct fg_line line;
	while (!reader.builder.error && fg_lines_next(&reader.builder.lines, &line))
		read_line(&reader, line);
	drop_entry(&reader);
	struct fg_error *error = fg_builder_finish(&reader.builder, NULL);
	fg_buffer_deinit(&reader.map);
	fg_vec_deinit(&reader.frames);
	fg_vec_deinit(&reader.stacks);
	fg_vec_deinit(&reader.words);
	fg_builder_deinit(&reader.builder);
	return error;
}
