#include <fgtrace/base/text.h>
#include <fgtrace/render/attributes.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

char *fg_unquote_xml(const char *text)
{
	static const struct {
		const char *entity;
		char character;
	} entities[] = { { "&amp;", '&' },
			 { "&lt;", '<' },
			 { "&gt;", '>' },
			 { "&quot;", '"' },
			 { "&apos;", '\'' } };
	struct fg_buffer plain = { 0 };
	while (*text) {
		size_t at = 0;
		while (at < FG_COUNT(entities) && !fg_starts_with(text, entities[at].entity))
			at++;
		bool quoted = at < FG_COUNT(entities);
		fg_buffer_add(&plain, quoted ? &entities[at].character : text, 1);
		text += quoted ? strlen(entities[at].entity) : 1;
	}
	return fg_buffer_take(&plain);
}

static char **value_of(struct fg_frame_attributes *frame, const char *name)
{
	if (fg_text_equal(name, "class"))
		return &frame->classes;
	fg_vec_each(other, &frame->others)
		if (fg_text_equal(other->name, name))
			return &other->value;
	fg_vec_push(&frame->others, (struct fg_attribute){ fg_strdup(name) });
	return &fg_vec_last(&frame->others)->value;
}

static void set(char **value, const char *text)
{
	free(*value);
	*value = fg_unquote_xml(text);
}

/* Of prefixes, only those that the file declares. */
static size_t xml_name_size(const char *text)
{
	size_t prefix = fg_starts_with(text, "xlink:") ? 6 : fg_starts_with(text, "xml:") ? 4 : 0;
	if (!strspn(text + prefix, LETTERS))
		return 0;
	return prefix + strspn(text + prefix, LETTERS "0123456789.-");
}

/* Takes apart `NAME="VALUE" ...`, so that a slip there cannot spoil the whole picture. */
static struct fg_error *add_extras(struct fg_frame_attributes *frame, const char *text)
{
	for (const char *at = text; *(at += strspn(at, " "));) {
		size_t size = xml_name_size(at);
		const char *equals = at + size + strspn(at + size, " ");
		const char *quote = *equals == '=' ? equals + 1 + strspn(equals + 1, " ") : "";
		const char *end =
			*quote == '"' || *quote == '\'' ? strchr(quote + 1, *quote) : NULL;
		if (!size || !end)
			return fg_error_new(FG_ERROR_FORMAT, "'%s' is not NAME=\"VALUE\"", at);
		FG_AUTO_FREE char *name = fg_strndup(at, size);
		FG_AUTO_FREE char *value = fg_strndup(quote + 1, (size_t)(end - quote - 1));
		set(value_of(frame, name), value);
		at = end + 1;
	}
	return NULL;
}

/* The last value that the fields after the name give a key; NULL if that is empty. */
static const char *find(const struct fg_words *fields, const char *key)
{
	for (size_t i = fields->len; i-- > 1;) {
		const char *field = fields->items[i];
		if (fg_starts_with(field, key) && field[strlen(key)] == '=')
			return field[strlen(key) + 1] ? field + strlen(key) + 1 : NULL;
	}
	return NULL;
}

static void frame_deinit(struct fg_frame_attributes *frame)
{
	fg_vec_each(other, &frame->others) {
		free(other->name);
		free(other->value);
	}
	fg_vec_deinit(&frame->others);
	free(fg_steal(frame->title));
	free(fg_steal(frame->classes));
}

static struct fg_error *read_line(struct fg_attributes *attributes, const char *line)
{
	static const char *const plain_keys[] = { "id", "class" };
	FG_AUTO_WORDS struct fg_words fields = { 0 };
	fg_words_split(&fields, line, '\t');
	if (fields.len < 2)
		return fg_error_new(FG_ERROR_FORMAT, "no tab follows the function's name");
	struct fg_frame_attributes *frame =
		fg_vec_at(&attributes->frames, fg_intern(&attributes->names, fields.items[0]));
	frame_deinit(frame);
	if (find(&fields, "title"))
		set(&frame->title, find(&fields, "title"));
	fg_array_each(key, plain_keys)
		if (find(&fields, *key))
			set(value_of(frame, *key), find(&fields, *key));
	frame->link = find(&fields, "href");
	if (frame->link) {
		set(value_of(frame, "xlink:href"), find(&fields, "href"));
		/* Otherwise a link would open inside the <object> that shows the picture. */
		set(value_of(frame, "target"), find(&fields, "target") ?: "_top");
		FG_TRY(add_extras(frame, find(&fields, "a_extra") ?: ""));
	}
	return add_extras(frame, find(&fields, "g_extra") ?: "");
}

struct fg_error *fg_attributes_read(struct fg_attributes *attributes, const char *text)
{
	FG_AUTO_WORDS struct fg_words lines = { 0 };
	fg_words_split(&lines, fg_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		char *line = lines.items[i];
		line[strcspn(line, "\r")] = '\0';
		if (line[strspn(line, " \t")])
			FG_TRY(fg_error_within(read_line(attributes, line), "line %zu", i + 1));
	}
	return NULL;
}

const struct fg_frame_attributes *fg_attributes_find(const struct fg_attributes *attributes,
						     const char *name)
{
	uint32_t id = fg_strings_find(&attributes->names, name, strlen(name));
	return id < attributes->frames.len && (id || !*name) ? &attributes->frames.items[id] : NULL;
}

void fg_attributes_deinit(struct fg_attributes *attributes)
{
	fg_vec_each(frame, &attributes->frames)
		frame_deinit(frame);
	fg_vec_deinit(&attributes->frames);
	fg_strings_deinit(&attributes->names);
}
