#include <ctype.h>
#include <fgtrace/base/units.h>
#include <fgtrace/events/spec.h>
#include <string.h>

#define LONGEST_NAME 100

static void spec_deinit(struct fg_event_spec *spec)
{
	free(spec->requested);
	free(spec->name);
	fg_error_destroy(spec->unavailable);
}

void fg_event_specs_deinit(struct fg_event_specs *specs)
{
	fg_vec_each(spec, specs)
		spec_deinit(spec);
	fg_vec_deinit(specs);
}

static struct fg_error *no_such_event(const char *name, struct fg_tracefs *tracefs)
{
	FG_AUTO_WORDS struct fg_words known = { 0 };
	FG_AUTO_WORDS struct fg_words nearest = { 0 };
	if (!strchr(name, ':')) {
		fg_catalogue_names(&known);
		fg_nearest_words(name, &known, 3, &nearest);
	}
	if (!nearest.len) {
		/* If tracefs cannot be read, there is merely less to suggest. */
		fg_error_destroy(fg_tracefs_names(tracefs, &known));
		fg_nearest_words(name, &known, 3, &nearest);
	}
	struct fg_error *error = fg_error_new(FG_ERROR_USAGE, "unknown event '%s'", name);
	if (!nearest.len)
		return fg_error_advise(error, "'fgtrace list' shows the events of this host");
	FG_AUTO_FREE char *choices = fg_words_join(&nearest, " or ");
	return fg_error_advise(error, "did you mean %s? 'fgtrace list' shows them all", choices);
}

/* As in perf's cycles:u, which must not pass for a tracepoint where tracefs cannot be read. */
static bool has_modifiers(const char *name)
{
	const char *colon = strchrnul(name, ':');
	FG_AUTO_FREE char *event = fg_strndup(name, (size_t)(colon - name));
	return *colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] && fg_catalogue_find(event);
}

static struct fg_error *find_type(struct fg_event_spec *spec, const char *name,
				  struct fg_tracefs *tracefs)
{
	const struct fg_event_type *type = fg_catalogue_find(name);
	if (type) {
		spec->type = *type;
		spec->name = fg_strdup(type->name);
		return NULL;
	}
	if (!strchr(name, ':'))
		return no_such_event(name, tracefs);
	if (has_modifiers(name))
		return fg_error_advise(fg_error_new(FG_ERROR_USAGE,
						    "event '%s': modifiers are not supported",
						    name),
				       "leave out '%s'", strchr(name, ':'));

	struct tep_event *format;
	spec->unavailable = fg_tracefs_find(tracefs, name, &format);
	if (!format && !spec->unavailable)
		return no_such_event(name, tracefs);
	spec->name = fg_strdup(name);
	spec->type = (struct fg_event_type){
		.name = "tracepoint",
		.class = FG_EVENT_TRACEPOINT,
		.config = format ? (uint64_t)format->id : 0,
		.unit = "events",
		.palette = "yellow",
		.meaning = "Wide frames reach this tracepoint most often.",
		.kernel_only = true,
	};
	return NULL;
}

static struct fg_error *set_period(struct fg_event_spec *spec, const char *value)
{
	return fg_parse_number(value, 1, INT64_MAX, &spec->period);
}

static struct fg_error *set_frequency(struct fg_event_spec *spec, const char *value)
{
	if (!fg_event_has_frequency(spec->type.class))
		return fg_error_advise(
			fg_error_new(FG_ERROR_USAGE, "only clock and hardware events have one"),
			"use period=N: a frequency would give bursts the wrong weight");
	return fg_parse_number(value, 1, UINT32_MAX, &spec->frequency);
}

static struct fg_error *set_name(struct fg_event_spec *spec, const char *value)
{
	/* It becomes a file's name. */
	bool plain = isalnum((uint8_t)value[0]) && strlen(value) <= LONGEST_NAME;
	for (const char *at = value; *at; at++)
		plain = plain && (isalnum((uint8_t)*at) || strchr("_-.:+", *at));
	if (!plain)
		return fg_error_new(
			FG_ERROR_USAGE,
			"'%s' is not up to %d letters, digits and _-.:+ that begin with "
			"a letter or digit",
			value, LONGEST_NAME);
	const struct fg_event_type *other = fg_catalogue_find(value);
	if (other && fg_text_equal(other->name, value) && !fg_text_equal(value, spec->type.name))
		return fg_error_new(FG_ERROR_USAGE, "'%s' is the name of another event", value);
	free(spec->name);
	spec->name = fg_strdup(value);
	spec->renamed = true;
	return NULL;
}

static const struct {
	const char *name;
	struct fg_error *(*set)(struct fg_event_spec *spec, const char *value);
} terms[] = {
	{ "period", set_period },
	{ "freq", set_frequency },
	{ "name", set_name },
};

static struct fg_error *apply_term(struct fg_event_spec *spec, char *text)
{
	char *value = strchr(text, '=');
	if (value)
		*value++ = '\0';
	fg_array_each(term, terms)
		if (fg_text_equal(text, term->name))
			return fg_error_within(term->set(spec, value ?: ""), "%s", term->name);
	return fg_error_advise(fg_error_new(FG_ERROR_USAGE, "unknown term '%s'", text),
			       "the terms are period=N, freq=HZ and name=NAME");
}

static struct fg_error *apply_terms(struct fg_event_spec *spec, char *text)
{
	char *end = strchr(text, '/');
	if (!end || end[1])
		return fg_error_new(FG_ERROR_USAGE,
				    "terms go between two slashes, as in page-faults/period=1/");
	*end = '\0';
	if (!*text)
		return NULL;
	if (spec->type.class == FG_EVENT_SCHEDULER)
		return fg_error_new(FG_ERROR_USAGE, "scheduler views take no terms");
	FG_AUTO_WORDS struct fg_words each = { 0 };
	fg_words_split(&each, text, ',');
	fg_vec_each(term, &each)
		FG_TRY(apply_term(spec, *term));
	if (spec->period && spec->frequency)
		return fg_error_new(FG_ERROR_USAGE, "period and freq exclude each other");
	return NULL;
}

static struct fg_error *parse_one(struct fg_event_spec *spec, struct fg_tracefs *tracefs)
{
	FG_AUTO_FREE char *name = fg_strdup(spec->requested);
	char *slash = strchr(name, '/');
	if (slash)
		*slash = '\0';
	if (!*name)
		return fg_error_new(FG_ERROR_USAGE, "an event's name is missing after -e");
	FG_TRY(find_type(spec, name, tracefs));
	if (!slash)
		return NULL;
	return fg_error_within(apply_terms(spec, slash + 1), "event '%s'", spec->requested);
}

/* Commas between slashes part terms, not events. */
static size_t event_length(const char *text)
{
	bool in_terms = false;
	size_t size = 0;
	for (; text[size] && (in_terms || text[size] != ','); size++)
		in_terms ^= text[size] == '/';
	return size;
}

struct fg_error *fg_event_specs_parse(struct fg_event_specs *specs, const char *text,
				      struct fg_tracefs *tracefs)
{
	for (;; text++) {
		text += strspn(text, " ");
		size_t size = event_length(text);
		struct fg_event_spec spec = { .requested = fg_strndup(text, size) };
		struct fg_error *error = parse_one(&spec, tracefs);
		if (error) {
			spec_deinit(&spec);
			return error;
		}
		fg_vec_push(specs, spec);
		text += size;
		if (!*text)
			return NULL;
	}
}
