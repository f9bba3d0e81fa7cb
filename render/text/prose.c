#include "../terminal/device.h"
#include <fgtrace/base/text.h>
#include <fgtrace/render/prose.h>
#include <string.h>
#include <unistd.h>

#define WIDTH 100

static size_t width_of(FILE *out, size_t unless_terminal)
{
	int fd = fileno(out);
	return isatty(fd) ? fg_min((size_t)fg_device_size(fd).width, WIDTH) : unless_terminal;
}

char *fg_shortened(const char *text, size_t most)
{
	FG_AUTO_FREE char *name = fg_printable(text);
	if (fg_utf8_length(name) <= most)
		return fg_steal(name);
	return fg_format("%.*s..", (int)fg_utf8_prefix(name, most - 2), name);
}

char *fg_wrap(const char *text, size_t indent, size_t width)
{
	FG_AUTO_FREE char *safe = fg_printable(text);
	struct fg_buffer lines = { 0 };
	size_t column = indent;
	for (char *rest = safe; rest;) {
		const char *word = strsep(&rest, " ");
		size_t length = fg_utf8_length(word);
		if (column > indent && column + 1 + length > width) {
			fg_buffer_printf(&lines, "\n%*s", (int)indent, "");
			column = indent;
		}
		fg_buffer_printf(&lines, "%s%s", column > indent ? " " : "", word);
		column += length + (column > indent);
	}
	return fg_buffer_take(&lines);
}

static void wrap(FILE *out, const char *first, const char *text, size_t width)
{
	FG_AUTO_FREE char *lines = fg_wrap(text, strlen(first), width);
	fprintf(out, "%s%s\n", first, lines);
}

void fg_print_wrapped(FILE *out, const char *first, const char *text)
{
	wrap(out, first, text, width_of(out, WIDTH));
}

void fg_tell(const char *format, ...)
{
	FG_AUTO_BUFFER struct fg_buffer text = { 0 };
	fg_buffer_add_arguments(&text, format);
	wrap(stderr, "notice: ", fg_buffer_text(&text), width_of(stderr, SIZE_MAX));
}

void fg_tell_notice(const char *label, const struct fg_notice *notice)
{
	if (*notice->text)
		fg_tell("%s%s%s%s%s", label ?: "", label ? ": " : "", notice->text,
			*notice->remedy ? " " : "", notice->remedy);
}
