/*
 * The errors for files that fgtrace cannot read, which say what such a file seems to be.
 */
#include "input.h"
#include "text/scan.h"
#include <fgtrace/base/text.h>
#include <fnmatch.h>

#define SAMPLE_SIZE 1024
#define LINES_TO_SEE 20
#define NUMBER_WIDTH 6
#define LONGEST_PREFIX 127
#define TIME "[0-9][0-9]:[0-9][0-9]:[0-9][0-9]"
#define FROM_SOURCE "give the recording or the stacks that it was drawn from"
#define UNPACK "unpack it, and give the file that is inside"
#define REPACK "decompress it first; fgtrace reads gzip, zstd and xz"
#define AT(offset, magic) offset, magic, sizeof(magic) - 1

static const struct {
	size_t offset;
	const char *magic;
	size_t size;
	const char *what, *remedy;
} other_formats[] = {
	{ AT(0, "\177ELF"), "an ELF file: a program, a library or a core dump",
	  "to record a program, run 'fgtrace -- PROGRAM'; for a core dump, give what\n"
	  "gdb's 'thread apply all bt' prints" },
	{ AT(0, "<svg"), "an SVG picture", FROM_SOURCE },
	{ AT(0, "<!DOCTYPE svg"), "an SVG picture", FROM_SOURCE },
	{ AT(0, "<!DOCTYPE html"), "an HTML page", FROM_SOURCE },
	{ AT(0, "<!doctype html"), "an HTML page", FROM_SOURCE },
	{ AT(0, "<html"), "an HTML page", FROM_SOURCE },
	{ AT(0, "<?xml"), "XML", FG_KNOWN_FORMATS },
	{ AT(0, "\x89PNG"), "a PNG picture", FROM_SOURCE },
	{ AT(0, "%PDF-"), "a PDF document", FG_KNOWN_FORMATS },
	{ AT(0, "PK\3\4"), "a zip archive", UNPACK },
	{ AT(257, "ustar"), "a tar archive", UNPACK },
	{ AT(4, "1AY&SY"), "compressed with bzip2", REPACK },
	{ AT(0, "\4\"M\30"), "compressed with lz4", REPACK },
	{ AT(0, "FLR\0"), "a Java Flight Recorder file", "convert it to folded stacks first" },
};

struct fg_error *fg_refuse_other_format(struct fg_input *input)
{
	size_t size = fg_min(fg_input_fill(input, SAMPLE_SIZE), SAMPLE_SIZE);
	const char *bytes = fg_input_bytes(input);
	fg_array_each(row, other_formats) {
		if (size < row->offset + row->size ||
		    memcmp(bytes + row->offset, row->magic, row->size) != 0)
			continue;
		bool svg = fg_text_equal(row->what, "XML") && memmem(bytes, size, "<svg", 4);
		return fg_error_advise(fg_error_new(FG_ERROR_FORMAT,
						    "it is %s, and not a recording",
						    svg ? "an SVG picture" : row->what),
				       "%s", svg ? FROM_SOURCE : row->remedy);
	}
	const char *nul = memchr(bytes, 0, size);
	if (!nul)
		return NULL;
	return fg_error_advise(
		fg_error_new(FG_ERROR_FORMAT,
			     "it is binary (byte %td is NUL), and not a recording of a known kind",
			     nul - bytes + 1),
		FG_KNOWN_FORMATS);
}

/* As `grep -n` prints it; or as `cat -n` and `nl` do, whose tab may have become spaces. */
static bool has_number(struct fg_line line, uint64_t *number)
{
	struct fg_line rest = fg_line_trim(line);
	if (!fg_line_take_number(&rest, number))
		return false;
	if (fg_line_starts(rest, ":"))
		return !fg_line_is_indented(line);
	return rest.at - line.at == NUMBER_WIDTH &&
	       (!rest.size || *rest.at == '\t' || fg_line_starts(rest, "  "));
}

/* As syslog and journalctl print it, or as a container's log does. */
static bool has_time(struct fg_line line)
{
	static const char *const globs[] = { "[A-Z][a-z][a-z] [ 0-3][0-9] " TIME "[ .]*",
					     "[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]T" TIME "*" };
	/* A folded stack's root may be a time. */
	if (fg_line_find(line, ";") && !fg_line_find(line, ": "))
		return false;
	FG_AUTO_FREE char *text = fg_strndup(line.at, fg_min(line.size, LONGEST_PREFIX));
	fg_array_each(glob, globs)
		if (fnmatch(*glob, text, 0) == 0)
			return true;
	return false;
}

/* A reader would take a line's number for a count or an id, and a log's prefix for a task's name.
 */
struct fg_error *fg_refuse_prefixed(struct fg_input *input)
{
	struct fg_lines lines = { input };
	unsigned seen = 0;
	unsigned numbered = 0;
	unsigned timed = 0;
	uint64_t last = 0;
	for (struct fg_line line; seen < LINES_TO_SEE && fg_lines_peek(&lines, &line);) {
		/* journalctl's own messages start with two hyphens. */
		if (!line.size || fg_line_is_chatter(line) || fg_line_starts(line, "-- "))
			continue;
		uint64_t number = 0;
		numbered += has_number(line, &number) && (!seen || number == last + 1);
		timed += has_time(line);
		last = number;
		seen++;
	}
	if (seen > 1 && numbered == seen)
		return fg_error_advise(
			fg_error_new(FG_ERROR_FORMAT, "its lines are numbered, as by 'cat -n'"),
			"give it without the numbers; 'cut -f 2-' takes off those of cat and nl");
	if (seen > 2 && timed == seen)
		return fg_error_advise(
			fg_error_new(FG_ERROR_FORMAT, "it is a log, with a time before each line"),
			"give the messages alone, as 'journalctl -o cat' prints them");
	return NULL;
}

struct fg_error *fg_refuse_text(struct fg_input *input)
{
	struct fg_lines lines = { input };
	struct fg_line line;
	bool comments = false;
	while (!lines.unreadable.count && fg_lines_next(&lines, &line)) {
		if (line.size && *line.at == '#')
			comments = true;
		else if (line.size)
			fg_lines_reject(&lines, line);
	}
	if (!lines.unreadable.count)
		return fg_error_new(FG_ERROR_FORMAT, "it has no stacks, only %s",
				    comments ? "comments" : "blank lines");
	FG_AUTO_FREE char *text = fg_printable(lines.unreadable.first_text);
	return fg_error_advise(fg_error_new(FG_ERROR_FORMAT,
					    "it is not a recording, and has no stacks in a known "
					    "form; line %zu is: %s",
					    (size_t)lines.unreadable.first_number, text),
			       FG_KNOWN_FORMATS);
}
