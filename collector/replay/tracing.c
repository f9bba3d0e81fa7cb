/*
 * libtraceevent is not used here: it trusts a format to be the kernel's, and reads wherever the
 * offsets in one lead.
 */
#include "tracing.h"
#include <fgtrace/base/text.h>

#define MAGIC "\x17\x08\x44tracing"

void fg_tracing_deinit(struct fg_tracing *tracing)
{
	fg_strings_deinit(&tracing->texts);
	fg_map_deinit(&tracing->name_of_id);
	fg_map_deinit(&tracing->format_of_id);
}

void fg_tracing_add_name(struct fg_tracing *tracing, uint64_t id, const char *name)
{
	fg_map_put(&tracing->name_of_id, id, fg_intern(&tracing->texts, name));
}

/* "name: sched_switch\nID: 372\nformat:\n..." */
static void add_format(struct fg_tracing *tracing, const char *system, struct fg_cursor text)
{
	if (!text.left)
		return;
	FG_AUTO_FREE char *format = fg_strndup((const char *)text.at, text.left);
	const char *id_line = strstr(format, "\nID: ");
	if (!id_line || !fg_starts_with(format, "name: "))
		return;
	uint64_t id = strtoull(id_line + strlen("\nID: "), NULL, 10);
	const char *own = format + strlen("name: ");
	FG_AUTO_FREE char *name = fg_format("%.200s:%.*s", system, (int)strcspn(own, "\n"), own);
	fg_tracing_add_name(tracing, id, name);
	if (fg_text_equal(system, "sched"))
		fg_map_put(&tracing->format_of_id, id, fg_intern(&tracing->texts, format));
}

static struct fg_cursor take_file(struct fg_cursor *data)
{
	return fg_cursor_part(data, fg_cursor_u64(data));
}

static void add_system(struct fg_tracing *tracing, const char *system, struct fg_cursor *data)
{
	for (uint32_t count = fg_cursor_u32(data); count && !data->overrun; count--)
		add_format(tracing, system, take_file(data));
}

void fg_tracing_read(struct fg_tracing *tracing, struct fg_cursor data)
{
	const void *magic = fg_cursor_bytes(&data, strlen(MAGIC));
	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return;
	fg_cursor_string(&data);   /* the version */
	fg_cursor_bytes(&data, 6); /* the byte order, and the sizes of a long and of a page */
	/* The layouts of ftrace's own pages and records. */
	for (int i = 0; i < 2; i++) {
		fg_cursor_string(&data);
		take_file(&data);
	}
	add_system(tracing, "ftrace", &data);
	for (uint32_t count = fg_cursor_u32(&data); count && !data.overrun; count--)
		add_system(tracing, fg_cursor_string(&data), &data);
}

const char *fg_tracing_name(const struct fg_tracing *tracing, uint64_t id)
{
	return fg_string(&tracing->texts, (uint32_t)fg_map_get(&tracing->name_of_id, id));
}

const char *fg_tracing_format(const struct fg_tracing *tracing, uint64_t id)
{
	return fg_string(&tracing->texts, (uint32_t)fg_map_get(&tracing->format_of_id, id));
}

/* "\tfield:pid_t prev_pid;\toffset:24;\tsize:4;\tsigned:1;" */
struct fg_field_place fg_tracing_field(const char *format, const char *name)
{
	FG_AUTO_FREE char *start = fg_format(" %s;\toffset:", name);
	const char *at = strstr(format, start);
	if (!at)
		return (struct fg_field_place){ 0 };
	char *end;
	uint64_t offset = strtoull(at + strlen(start), &end, 10);
	uint64_t size =
		fg_starts_with(end, ";\tsize:") ? strtoull(end + strlen(";\tsize:"), NULL, 10) : 0;
	if (offset > UINT16_MAX || size > sizeof(uint64_t))
		return (struct fg_field_place){ 0 };
	return (struct fg_field_place){ (uint16_t)offset, (uint16_t)size };
}

/* '__print_flags(..., "|", { 0x0001, "S" }, { 2, "D" }, ...)' */
void fg_tracing_state_letters(const char *format, char *letters, size_t count)
{
	for (const char *at = strstr(format, "__print_flags("); at && (at = strchr(at, '{'));) {
		char *end;
		uint64_t value = strtoull(++at, &end, 0);
		end += strspn(end, " ,");
		if (__builtin_popcountll(value) == 1 && (size_t)__builtin_ctzll(value) < count &&
		    *end == '"')
			letters[__builtin_ctzll(value)] = end[1];
	}
}
