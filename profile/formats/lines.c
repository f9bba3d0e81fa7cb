#include "lines.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <inttypes.h>
#include <stdio.h>

#define PEEK_SIZE ((size_t)1 << 20)

/*
 * Finds the size of the line that starts `from` bytes ahead. False if it has no newline: then the
 * input has ended, or the size is above the limit.
 */
static bool measure(struct fg_input *input, size_t from, size_t *size)
{
	for (*size = 0; *size <= FG_LONGEST_LINE;) {
		size_t waiting = fg_input_fill(input, from + *size + 1) - from;
		if (waiting == *size)
			return false;
		const char *start = fg_input_bytes(input) + from;
		const char *end = memchr(start + *size, '\n', waiting - *size);
		*size = end ? (size_t)(end - start) : waiting;
		if (end)
			return true;
	}
	return false;
}

static void skip_long_line(struct fg_lines *lines)
{
	char text[64];
	int size = snprintf(text, sizeof(text), "(longer than %zu MiB)", FG_LONGEST_LINE >> 20);
	fg_lines_reject(lines, (struct fg_line){ text, (size_t)size });
	size_t part;
	bool whole;
	do {
		whole = measure(lines->input, 0, &part);
		fg_input_consume(lines->input, part + whole);
	} while (!whole && part);
}

bool fg_lines_next_slowly(struct fg_lines *lines, struct fg_line *line)
{
	struct fg_input *input = lines->input;
	for (;;) {
		size_t size;
		bool whole = measure(input, 0, &size);
		if (!whole && !size)
			return false;
		lines->number++;
		if (size > FG_LONGEST_LINE) {
			skip_long_line(lines);
			continue;
		}
		*line = fg_line_tidy(fg_input_bytes(input), size);
		fg_input_consume(input, size + whole);
		/* Half a line could be read as another name, or as a smaller count. */
		return whole || !input->cut;
	}
}

bool fg_lines_peek(struct fg_lines *lines, struct fg_line *line)
{
	if (lines->peeked >= PEEK_SIZE)
		return false;
	size_t size;
	bool whole = measure(lines->input, lines->peeked, &size);
	if (!whole && !size)
		return false;
	*line = fg_line_tidy(fg_input_bytes(lines->input) + lines->peeked, size);
	lines->peeked += size + whole;
	return true;
}

void fg_lines_reject_at(struct fg_lines *lines, struct fg_line line, uint64_t number)
{
	if (lines->unreadable++ && lines->first_number <= number)
		return;
	while (line.size && (*line.at == ' ' || *line.at == '\t'))
		line = (struct fg_line){ line.at + 1, line.size - 1 };
	size_t shown = fg_min(line.size, sizeof(lines->first_text) - sizeof("..."));
	lines->first_number = number;
	snprintf(lines->first_text, sizeof(lines->first_text), "%.*s%s", (int)shown, line.at,
		 shown < line.size ? "..." : "");
}

void fg_lines_reject(struct fg_lines *lines, struct fg_line line)
{
	fg_lines_reject_at(lines, line, lines->number);
}

struct fg_error *fg_lines_finish(const struct fg_lines *lines, struct fg_profile *profile,
				 bool any_stacks)
{
	if (!lines->unreadable)
		return any_stacks ? NULL : fg_error_new(FG_ERROR_FORMAT, "it has no stacks");
	FG_AUTO_FREE char *text = fg_printable(lines->first_text);
	bool one = lines->unreadable == 1;
	FG_AUTO_FREE char *account =
		fg_format("%s %s could not be read; %s line %" PRIu64 ": %s",
			  fg_show_count(lines->unreadable).text, one ? "line" : "lines",
			  one ? "it is" : "the first is", lines->first_number, text);
	if (!any_stacks)
		return fg_error_new(FG_ERROR_FORMAT, "it has no stacks: %s", account);
	fg_profile_notice(profile, "unreadable-lines", NULL, NULL, "%s", account);
	return NULL;
}
