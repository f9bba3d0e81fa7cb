/*
 * Says what a file is, when it is not an input.
 */
#include "input.h"
#include "lines.h"
#include <fgtrace/base/text.h>

#define SAMPLE_SIZE 1024
#define FROM_SOURCE "give the recording or the stacks that it was drawn from"
#define UNPACK "unpack it, and give the file that is inside"
#define REPACK "decompress it first; fgtrace reads gzip, zstd and xz"
#define AT(offset, magic) offset, magic, sizeof(magic) - 1

static const struct {
	size_t offset;
	const char *magic;
	size_t size;
	const char *what, *remedy;
} strangers[] = {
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

struct fg_error *fg_refuse_stranger(struct fg_input *input)
{
	size_t size = fg_min(fg_input_fill(input, SAMPLE_SIZE), SAMPLE_SIZE);
	const char *bytes = fg_input_bytes(input);
	fg_array_each(row, strangers) {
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
