#include "lines.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <inttypes.h>
#include <stdio.h>

#define PEEK_SIZE ((size_t)1 << 20)
/* In lines. gdb's is the longest, with about twenty. */
#define LONGEST_BANNER 40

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
		lines->neutral += !line->size;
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

static bool starts_with_any(struct fg_line line, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (line.size >= strlen(words[i]) &&
		    !strncasecmp(line.at, words[i], strlen(words[i])))
			return true;
	return false;
}

bool fg_line_is_chatter(struct fg_line line)
{
	static const char *const openings[] = { "$ ",	   "% ",    "> ",	"+ ",
						"❯ ",	   "➜ ",    "warning:", "error:",
						"notice:", "[warn", "warn:",	"libbpf: " };
	static const char *const shells[] = { "bash-", "sh-", "PS ", "C:\\", "/" };
	if (starts_with_any(line, openings, FG_COUNT(openings)))
		return true;
	/* As in "root@db1:~# " and "[ann@db1 tmp]$ ". */
	bool has_place = starts_with_any(line, shells, FG_COUNT(shells));
	for (size_t i = 0; i + 1 < line.size && line.at[i] != ';'; i++) {
		if (has_place && strchr("$#%>", line.at[i]) && line.at[i + 1] == ' ')
			return true;
		has_place |= line.at[i] == '@' || line.at[i] == '~';
	}
	return false;
}

static void note(struct fg_odd_lines *odd, struct fg_line line, uint64_t number, uint64_t count)
{
	bool first = !odd->count || number < odd->first_number;
	odd->count += count;
	if (!first)
		return;
	while (line.size && fg_is_blank(*line.at))
		line = (struct fg_line){ line.at + 1, line.size - 1 };
	size_t shown = fg_min(line.size, sizeof(odd->first_text) - sizeof("..."));
	odd->first_number = number;
	snprintf(odd->first_text, sizeof(odd->first_text), "%.*s%s", (int)shown, line.at,
		 shown < line.size ? "..." : "");
}

void fg_lines_reject_at(struct fg_lines *lines, struct fg_line line, uint64_t number,
			uint64_t count)
{
	note(&lines->unreadable, line, number, count);
	if (count > 1 || !fg_line_is_chatter(line))
		note(&lines->foreign, line, number, count);
	else
		lines->neutral++;
}

void fg_lines_reject(struct fg_lines *lines, struct fg_line line)
{
	fg_lines_reject_at(lines, line, lines->number, 1);
}

void fg_lines_skip(struct fg_lines *lines, struct fg_line line)
{
	if (fg_line_is_chatter(line) || ++lines->skipped <= LONGEST_BANNER)
		lines->neutral++;
	else
		note(&lines->foreign, line, lines->number, 1);
}

/* As in "12: its text". */
static char *first_of(const struct fg_odd_lines *odd)
{
	FG_AUTO_FREE char *text = fg_printable(odd->first_text);
	return fg_format("%" PRIu64 ": %s", odd->first_number, text);
}

static char *describe(const struct fg_odd_lines *odd)
{
	FG_AUTO_FREE char *first = first_of(odd);
	return fg_format("%s could not be read; %s line %s",
			 fg_show_weight(odd->count, "lines").text,
			 odd->count == 1 ? "it is" : "the first is", first);
}

struct fg_error *fg_lines_finish(const struct fg_lines *lines, struct fg_profile *profile,
				 bool any_stacks)
{
	FG_AUTO_FREE char *account = lines->unreadable.count ? describe(&lines->unreadable) : NULL;
	if (!any_stacks)
		return fg_error_new(FG_ERROR_FORMAT, "it has no stacks%s%s", account ? ": " : "",
				    account ?: "");
	uint64_t understood = fg_sub_capped(lines->number, lines->neutral + lines->foreign.count);
	if (lines->foreign.count > understood) {
		FG_AUTO_FREE char *most = describe(&lines->foreign);
		return fg_error_advise(
			fg_error_new(FG_ERROR_FORMAT,
				     "most of it is not stacks in a known form: %s", most),
			"if it has stacks among other text, cut them out, and give those alone");
	}
	FG_AUTO_FREE char *first = first_of(&lines->unreadable);
	FG_NOTICE(profile, "unreadable-lines", .values = { lines->unreadable.count },
		  .detail = first);
	return NULL;
}
