/*
 * The page. Nothing from a profile is in its markup: all of that is in one block of base64, which
 * inflates to sections: each graph's columns, then the names, the facts and the summary.
 */
#include "columns.h"
#include "facts.h"
#include "history.h"
#include <fgtrace/base/text.h>
#include <string.h>
#include <zlib.h>

/* Higher levels take several times as long, for a tenth less. */
#define DEFLATE_LEVEL 2

extern const char fg_html_head[], fg_html_style[], fg_html_script[];

static void add_names(struct fg_buffer *out, const struct fg_strings *names)
{
	FG_AUTO_BUFFER struct fg_buffer lines = { 0 };
	for (uint32_t id = 1; id <= names->rows.len; id++) {
		fg_buffer_add_char(&lines, '\n');
		fg_add_printable(&lines, fg_string(names, id));
	}
	fg_html_add_section(out, lines.bytes, lines.len);
}

static void add_facts(struct fg_buffer *out, const struct fg_html_report *report,
		      const struct fg_ids *tasks)
{
	FG_AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);
	if (!stream)
		fg_out_of_memory(BUFSIZ);
	fg_html_write_facts(stream, report, tasks);
	if (fclose(stream) != 0)
		fg_out_of_memory(size);
	fg_html_add_section(out, text, size);
}

static void add_sections(struct fg_buffer *out, const struct fg_html_report *report)
{
	FG_AUTO(fg_html_tables_deinit) struct fg_html_tables tables = { 0 };
	if (report->history)
		fg_history_finish(report->history);
	for (size_t i = 0; i < report->graph_count; i++)
		fg_html_add_columns(out, &tables, &report->graphs[i], report->history);
	add_names(out, &tables.names);
	add_facts(out, report, &tables.tasks);
	const char *summary = report->summary ?: "null";
	fg_html_add_section(out, summary, strlen(summary));
}

static void write_base64(FILE *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		size_t taken = fg_min(size - at, 3);
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < taken ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= taken ? digits[group >> (18 - 6 * i) & 63] : '=', out);
	}
}

static void write_data(FILE *out, const struct fg_html_report *report)
{
	FG_AUTO_BUFFER struct fg_buffer sections = { 0 };
	add_sections(&sections, report);
	uLongf size = compressBound(sections.len);
	FG_AUTO_FREE uint8_t *packed = fg_alloc(size, 1);
	if (compress2(packed, &size, (const Bytef *)sections.bytes, sections.len, DEFLATE_LEVEL))
		fg_out_of_memory(size);
	write_base64(out, packed, size);
}

void fg_html_write(FILE *out, const struct fg_html_report *report)
{
	/* Chromium reads plain text faster than it does that of a script. */
	fprintf(out, "%s<style>\n%s</style>\n<div id=\"data\" hidden>", fg_html_head,
		fg_html_style);
	write_data(out, report);
	fprintf(out, "</div>\n<script type=\"module\">\n%s</script>\n", fg_html_script);
}
