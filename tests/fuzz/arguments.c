/*
 * Targets for the little languages of the command line.
 */
#include "events/host.h"
#include "targets.h"
#include <fgtrace/profile/time_span.h>

/* It takes long to make, so it is kept from one input to the next. */
static struct host host;

void forget_made_up_host(void)
{
	if (host.directory)
		host_deinit(&host);
	host = (struct host){ 0 };
}

static void use_field(const struct fg_field *field, const struct trial *record)
{
	if (!field)
		return;
	FG_AUTO_BUFFER struct fg_buffer shown = { 0 };
	fg_field_print(field, record->bytes, record->size, &shown);
	fg_field_amount(field, record->bytes, record->size);
}

/* A line for -e, and a line for --filter. The whole input also stands for a tracepoint's record. */
bool try_event_spec(const struct trial *trial)
{
	if (!host.directory)
		host = host_make(HYBRID);
	FG_AUTO_FREE char *text = text_of(trial);
	char *rest = text;
	const char *list = strsep(&rest, "\n");
	const char *filter = strsep(&rest, "\n");
	insist(fg_event_text_length(list) <= strlen(list), "an event ends within its list");
	FG_AUTO_ERROR struct fg_error *error = host_parse(&host, list);
	if (!error && filter && *filter)
		error = fg_event_specs_filter(&host.specs, filter);
	if (error)
		return false;
	fg_vec_each(spec, &host.specs) {
		insist(spec->name && *spec->name, "an event has a name");
		use_field(spec->weight, trial);
		use_field(spec->leaf, trial);
	}
	return true;
}

bool try_time(const struct trial *trial)
{
	FG_AUTO_FREE char *text = text_of(trial);
	text[strcspn(text, "\n")] = '\0';
	uint64_t ns;
	fg_error_destroy(fg_parse_duration(text, &ns));
	struct fg_time_span span;
	FG_AUTO_ERROR struct fg_error *error = fg_time_span_parse(text, &span);
	if (error)
		return false;
	static const struct fg_header headers[] = {
		{ .start = 5 * FG_SECOND, .wall_start = 1700000000 * FG_SECOND },
		{ .start = UINT64_MAX - 1, .wall_start = 1 },
		{ .start = 1, .wall_start = UINT64_MAX },
		{ 0 },
	};
	fg_array_each(header, headers) {
		struct fg_range range;
		FG_AUTO_ERROR struct fg_error *refusal =
			fg_time_span_resolve(&span, header, header->wall_start, &range);
		insist(refusal || range.from <= range.to, "a range does not end before it starts");
	}
	return true;
}
