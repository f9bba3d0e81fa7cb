/*
 * The lines of a text input, without copying, and the count of those that could not be read.
 */
#pragma once

#include <fgtrace/profile/input.h>
#include <string.h>

/* A longer line is skipped, and counts as unreadable. */
#define FG_LONGEST_LINE ((size_t)16 << 20)
/* A deeper stack keeps this many frames at its leaf, under [truncated]. */
#define FG_DEEPEST_STACK 100000

/* Borrowed bytes, with no NUL after them. */
struct fg_line {
	const char *at;
	size_t size;
};

/* It borrows the input. Make one with { input }. */
struct fg_lines {
	struct fg_input *input;
	uint64_t number; /* of the last line given, from 1 */
	size_t peeked;	 /* the bytes that fg_lines_peek() has gone past */
	uint64_t unreadable, first_number;
	char first_text[128];
};

/* A line without its CR, its trailing blanks, and a byte order mark before it. */
static inline struct fg_line fg_line_tidy(const char *at, size_t size)
{
	while (size && (uint8_t)at[size - 1] <= ' ')
		size--;
	if (size >= 3 && at[0] == '\xef' && at[1] == '\xbb' && at[2] == '\xbf')
		return (struct fg_line){ at + 3, size - 3 };
	return (struct fg_line){ at, size };
}

bool fg_lines_next_slowly(struct fg_lines *lines, struct fg_line *line);

/* Takes the next line, which lasts until the next call. A blank one has size 0. */
static inline bool fg_lines_next(struct fg_lines *lines, struct fg_line *line)
{
	struct fg_input *input = lines->input;
	size_t waiting = input->buffer.len - input->at;
	const char *start = waiting ? fg_input_bytes(input) : NULL;
	const char *end = start ? memchr(start, '\n', waiting) : NULL;
	if (!end || (size_t)(end - start) > FG_LONGEST_LINE)
		return fg_lines_next_slowly(lines, line);
	*line = fg_line_tidy(start, (size_t)(end - start));
	input->at += (size_t)(end - start) + 1;
	input->offset += (size_t)(end - start) + 1;
	lines->number++;
	return true;
}

/*
 * Looks at one more line without taking it, of those that start in the next MiB. To look again
 * from the start, use a new struct fg_lines.
 */
bool fg_lines_peek(struct fg_lines *lines, struct fg_line *line);

/* Counts the last line given as unreadable. */
void fg_lines_reject(struct fg_lines *lines, struct fg_line line);
/* The same, for an earlier line. */
void fg_lines_reject_at(struct fg_lines *lines, struct fg_line line, uint64_t number);
/*
 * Call this before the last flush. It adds the notice of unreadable lines, or if there were no
 * stacks returns the error that says so.
 */
struct fg_error *fg_lines_finish(const struct fg_lines *lines, struct fg_profile *profile,
				 bool any_stacks);

static inline bool fg_is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool fg_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool fg_is_hex(char c)
{
	return fg_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}
