#include <fgtrace/base/json.h>
#include <fgtrace/base/text.h>
#include <inttypes.h>

static void quote(FILE *out, const char *text)
{
	FG_AUTO_FREE char *safe = fg_printable(text);
	fputc('"', out);
	for (const char *at = safe; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
}

static void new_line(const struct fg_json *json)
{
	fprintf(json->out, "\n%*s", (int)json->depth * 2, "");
}

static void begin_value(struct fg_json *json, const char *key)
{
	if (json->needs_comma)
		fputc(',', json->out);
	if (json->depth)
		new_line(json);
	if (key) {
		quote(json->out, key);
		fputs(": ", json->out);
	}
	json->needs_comma = true;
}

void fg_json_open(struct fg_json *json, const char *key, char bracket)
{
	begin_value(json, key);
	fputc(bracket, json->out);
	json->depth++;
	json->needs_comma = false;
}

void fg_json_close(struct fg_json *json, char bracket)
{
	json->depth--;
	if (json->needs_comma)
		new_line(json);
	fputc(bracket, json->out);
	json->needs_comma = true;
	if (!json->depth)
		fputc('\n', json->out);
}

void fg_json_string(struct fg_json *json, const char *key, const char *text)
{
	begin_value(json, key);
	quote(json->out, text);
}

void fg_json_number(struct fg_json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void fg_json_share(struct fg_json *json, const char *key, double share)
{
	begin_value(json, key);
	fprintf(json->out, "%.6g", share);
}

void fg_json_null(struct fg_json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->out);
}

void fg_json_bool(struct fg_json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}
