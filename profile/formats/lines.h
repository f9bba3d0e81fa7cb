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

/* A count of lines, and the first of them, to show. */
struct fg_odd_lines {
	uint64_t count, first_number;
	char first_text[128];
};

/* It borrows the input. Make one with { input }. */
struct fg_lines {
	struct fg_input *input;
	uint64_t number;  /* of the last line given, from 1 */
	size_t peeked;	  /* the bytes that fg_lines_peek() has gone past */
	uint64_t skipped; /* by fg_lines_skip() */
	uint64_t neutral; /* lines that say nothing of the format: blanks, prompts, a banner */
	struct fg_odd_lines unreadable; /* for the notice */
	struct fg_odd_lines foreign;	/* those that suggest that the file has another format */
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
	lines->neutral += !line->size;
	return true;
}

/*
 * Looks at one more line without taking it, of those that start in the next MiB. To look again
 * from the start, use a new struct fg_lines.
 */
bool fg_lines_peek(struct fg_lines *lines, struct fg_line *line);

/* Counts the last line given as unreadable. */
void fg_lines_reject(struct fg_lines *lines, struct fg_line line);
/* The same, for `count` earlier lines, of which this is the first. */
void fg_lines_reject_at(struct fg_lines *lines, struct fg_line line, uint64_t number,
			uint64_t count);
/* Passes over what may be part of a tool's banner. It gets no notice, but a banner is short. */
void fg_lines_skip(struct fg_lines *lines, struct fg_line line);
/* A line that is no part of a stack: it is skipped until stacks have begun, and then rejected. */
static inline void fg_lines_pass_over(struct fg_lines *lines, struct fg_line line, bool begun)
{
	(begun ? fg_lines_reject : fg_lines_skip)(lines, line);
}
/* Whether it starts as a shell's prompt or a warning does; either may end in a number. */
bool fg_line_is_chatter(struct fg_line line);
/*
 * Call this before the last flush. It adds the notice of unreadable lines. It is an error if there
 * were no stacks, or if most lines were not understood.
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
