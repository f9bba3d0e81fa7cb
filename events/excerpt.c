#include "excerpt.h"
#include <ctype.h>
#include <fgtrace/base/text.h>
#include <string.h>

#define PRINT_FORMAT "\nprint fmt: "

struct conversion {
	const char *start, *end;
};

const char *fg_skip_literal(const char *at)
{
	char quote = *at++;
	for (; *at && *at != quote; at++)
		at += *at == '\\' && at[1];
	return at + (*at != '\0');
}

static void split_arguments(const char *at, struct fg_words *arguments)
{
	const char *start = at;
	for (int depth = 0;;) {
		if (*at == '"' || *at == '\'') {
			at = fg_skip_literal(at);
			continue;
		}
		depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
		if (!*at || (*at == ',' && !depth)) {
			fg_vec_push(arguments, fg_strndup(start, (size_t)(at - start)));
			start = at + 1;
		}
		if (!*at++)
			return;
	}
}

/* False at the end, and at a '*', after which conversions and arguments are no longer in step. */
static bool next_conversion(const char *at, struct conversion *found)
{
	while ((at = strchr(at, '%')) && at[1] == '%')
		at += 2;
	if (!at)
		return false;
	const char *end = at + 1 + strspn(at + 1, "#0123456789-+ .hlLzjt");
	if (!isalpha((uint8_t)*end))
		return false;
	if (*end++ == 'p')
		while (isalnum((uint8_t)*end))
			end++;
	*found = (struct conversion){ at, end };
	return true;
}

static bool uses_only(const char *argument, const char *field)
{
	size_t size = strlen(field);
	bool used = false;
	for (const char *at = argument; (at = strstr(at, "REC->")); used = true) {
		at += strlen("REC->");
		if (strncmp(at, field, size) != 0 || isalnum((uint8_t)at[size]) || at[size] == '_')
			return false;
	}
	return used && !strstr(argument, "__get_");
}

/* Names are better than numbers. A choice between numbers shows only a part of the field. */
static int merit(const char *arguments)
{
	if (strstr(arguments, "__print_") || strchr(arguments, '"'))
		return 2;
	return !strchr(arguments, '?');
}

char *fg_format_excerpt(const char *format, const char *field)
{
	const char *print = strstr(format, PRINT_FORMAT);
	if (!print)
		return NULL;
	print += strlen(PRINT_FORMAT);
	FG_AUTO_WORDS struct fg_words arguments = { 0 };
	split_arguments(print, &arguments);
	if (arguments.len < 2)
		return NULL;

	/* A field may take several conversions with no blank between them, as a device does. */
	FG_AUTO_BUFFER struct fg_buffer run = { 0 };
	const char *run_start = NULL;
	struct conversion last = { .end = arguments.items[0] };
	char *best = NULL;
	int best_merit = 0;
	struct conversion next;
	for (size_t i = 1; i < arguments.len && next_conversion(last.end, &next);
	     i++, last = next) {
		bool wanted = uses_only(arguments.items[i], field);
		if (!wanted || memchr(last.end, ' ', (size_t)(next.start - last.end)))
			run.len = 0;
		if (!wanted)
			continue;
		bool continues = run.len && best && merit(fg_buffer_text(&run)) == best_merit &&
				 strstr(best, fg_buffer_text(&run));
		bool prefixed = next.start - last.end >= 2 && fg_starts_with(next.start - 2, "0x");
		run_start = run.len ? run_start : next.start - (prefixed ? 2 : 0);
		fg_buffer_printf(&run, ",%s", arguments.items[i]);
		if (!continues && merit(fg_buffer_text(&run)) <= best_merit)
			continue;
		best_merit = merit(fg_buffer_text(&run));
		free(best);
		best = fg_format("%.*s\"%.*s\"%s\n", (int)(print - format), format,
				 (int)(next.end - run_start), run_start, fg_buffer_text(&run));
	}
	return best;
}
