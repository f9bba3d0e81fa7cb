#include "tracer_frame.h"
#include "symbol.h"

/* The tools that print an address without 0x pad it to 16 columns. */
#define ADDRESS_WIDTH 16

struct fg_line fg_tracer_unquote(struct fg_line text)
{
	struct fg_line inner = text;
	return fg_line_take(&inner, "b'") && fg_line_take_end(&inner, "'") ? inner : text;
}

static bool take_frame_number(struct fg_line *line)
{
	struct fg_line rest = *line;
	if (!fg_line_take(&rest, "#") || !fg_line_take_number(&rest, &(uint64_t){ 0 }) ||
	    !fg_line_starts(fg_line_trim(rest), "0x"))
		return false;
	*line = fg_line_trim(rest);
	return true;
}

/* Gives the address as it was printed, or nothing if the line does not start with one. */
static struct fg_line take_address(struct fg_line *line, uint64_t *address)
{
	const struct fg_line none = { 0 };
	if (!line->size || !fg_is_hex(*line->at))
		return none;
	struct fg_line rest = *line;
	struct fg_line word = fg_line_take_word(&rest);
	rest = fg_line_trim(rest);
	bool marked = fg_line_starts(word, "0x");
	if (fg_line_take(&rest, "[<")) {
		word = fg_line_take_word(&rest);
		marked = fg_line_take_end(&word, ">]");
	}
	if ((!marked && (!rest.size || rest.at - line->at <= ADDRESS_WIDTH)) ||
	    !fg_line_is_hex(word, address))
		return none;
	*line = fg_line_trim(rest);
	return word;
}

static bool is_unknown(struct fg_line symbol)
{
	return fg_line_is(symbol, "[unknown]") || fg_line_is(symbol, "unknown") ||
	       fg_line_is(symbol, "Unknown") || fg_line_is(symbol, "<null sym>");
}

/*
 * Names end in brackets too, as "f(int) [clone .cold]" does. But a tool that prints the binary also
 * prints the offset, so the binary is what follows an offset, or stands in place of a symbol.
 */
static void split_symbol(struct fg_line line, struct fg_tracer_frame *frame)
{
	struct fg_line symbol = line;
	struct fg_line binary = { 0 };
	const char *open = fg_line_ends(line, "]") ? fg_line_find_last(line, "[") : NULL;
	const char *offset = fg_line_find(line, "+0x");
	if (open && !is_unknown(line) && (open == line.at ? frame->has_address : open[-1] == ' ')) {
		binary = fg_line_between(open + 1, fg_line_end(line) - 1);
		symbol = fg_line_trim(fg_line_between(line.at, open));
	} else if (!(frame->has_address && fg_line_ends(line, ")") &&
		     fg_symbol_take_binary(&symbol, &binary)) &&
		   offset) {
		/* Some builds of memleak add the place in the source. */
		struct fg_line rest = fg_line_between(offset, fg_line_end(line));
		symbol = fg_line_between(line.at, fg_line_end(fg_line_take_word(&rest)));
	}
	if (!symbol.size || is_unknown(symbol)) {
		symbol.size = 0;
	} else if (!fg_symbol_take_offset(&symbol, &(uint64_t){ 0 }) &&
		   !fg_line_is(binary, "kernel")) {
		frame->symbol = line;
		return;
	}
	fg_symbol_take_offset(&binary, &(uint64_t){ 0 });
	frame->symbol = symbol;
	frame->binary = binary;
}

struct fg_tracer_frame fg_tracer_frame_parse(struct fg_line line)
{
	struct fg_tracer_frame frame = { .numbered = take_frame_number(&line) };
	uint64_t address = 0;
	struct fg_line address_text = take_address(&line, &address);
	frame.has_address = address_text.size;
	if (frame.has_address) {
		fg_line_take(&line, ": ");
		fg_line_take_end(&line, " (inexact)");
	}
	/* With nothing else to go by, the address names the frame. */
	if (line.size)
		split_symbol(fg_tracer_unquote(line), &frame);
	else if (!frame.numbered)
		frame.symbol = address_text;
	bool kernel = fg_line_is(frame.binary, "kernel") || fg_symbol_is_kernel_root(frame.symbol);
	frame.kind = kernel ? FG_LOCATION_KERNEL : fg_binary_kind(frame.binary, address);
	return frame;
}

void fg_tracer_frame_push(struct fg_builder *builder, const struct fg_tracer_frame *frame)
{
	struct fg_line symbols = frame->symbol;
	size_t first = builder->frames.len;
	do {
		bool inlined = symbols.at != frame->symbol.at;
		struct fg_line symbol = symbols.size ? fg_symbol_take_outermost(&symbols) : symbols;
		/* As in stackcollapse.pl, only a method loses its arguments. */
		struct fg_line bare = fg_symbol_without_arguments(symbol);
		if (symbol.size)
			fg_symbol_add(&builder->name, fg_line_find(bare, "::") ? bare : symbol,
				      fg_line_find(symbol, ";"));
		else
			fg_symbol_add_unknown(&builder->name, frame->binary, (struct fg_line){ 0 });
		if (inlined)
			fg_buffer_add_text(&builder->name, "_[i]");
		fg_builder_push(builder, fg_builder_frame(builder, frame->kind, frame->binary));
	} while (symbols.size && !builder->too_deep);
	/* They were printed outermost first. */
	uint32_t *frames = builder->frames.items;
	for (size_t low = first, high = builder->frames.len; low + 1 < high; low++) {
		uint32_t outer = frames[low];
		frames[low] = frames[--high];
		frames[high] = outer;
	}
}

void fg_tracer_mark_kernel(struct fg_builder *builder, size_t from, size_t to)
{
	struct fg_profile *profile = builder->profile;
	for (size_t i = from; i < to; i++) {
		uint32_t *id = &builder->frames.items[i];
		struct fg_location location = profile->locations.items[*id];
		if (location.kind == FG_LOCATION_USER)
			*id = fg_profile_named_frame(profile, FG_LOCATION_KERNEL, location.binary,
						     profile->names.items[location.name].function);
	}
}
