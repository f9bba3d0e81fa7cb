#include "script_facts.h"
#include <fgtrace/events/catalogue.h>

/*
 * The arguments of the program that perf ran may hold passwords. Without "--", nothing says where
 * perf's own end, so only "perf record" is kept.
 */
static uint32_t command_without_arguments(struct fg_builder *builder, struct fg_line line)
{
	const char *dashes = fg_line_find(line, " -- ");
	struct fg_line rest = dashes ? fg_line_between(dashes, fg_line_end(line)) : line;
	fg_line_take_word(&rest);
	fg_line_take_word(&rest);
	FG_AUTO_FREE char *kept =
		fg_format("%.*s%s", (int)(rest.at - line.at), line.at, rest.size ? " ..." : "");
	return fg_profile_intern(builder->profile, kept);
}

void fg_script_read_comment(struct fg_builder *builder, struct fg_line line)
{
	struct fg_header *header = &builder->profile->header;
	const struct {
		const char *label;
		uint32_t *text;
	} fields[] = {
		{ "# hostname : ", &header->host },
		{ "# os release : ", &header->kernel },
		{ "# arch : ", &header->machine },
	};
	if (builder->samples)
		return;
	fg_array_each(field, fields)
		if (fg_line_take(&line, field->label))
			*field->text = fg_builder_text(builder, line);
	if (fg_line_take(&line, "# cmdline : "))
		header->command = command_without_arguments(builder, line);
	uint64_t cpus;
	if (fg_line_take(&line, "# nrcpus online : ") && fg_line_is_number(line, &cpus))
		header->cpus = (uint32_t)fg_min(cpus, UINT16_MAX);
}

/* "cycles" for "cycles:u", "cycles/period=1000/" and "cpu_core/cycles/P". */
static const struct fg_event_type *find_type(struct fg_line name)
{
	FG_AUTO_FREE char *text = fg_strndup(name.at, name.size);
	char *left = text;
	const struct fg_event_type *type = fg_catalogue_find(strsep(&left, ":/"));
	if (!type && left && name.at[left - text - 1] == '/')
		type = fg_catalogue_find(strsep(&left, ",:/"));
	/* The others are fgtrace's own, and "syscalls:sys_enter_read" is not one of them. */
	return type && type->class < FG_EVENT_SCHEDULER ? type : NULL;
}

uint32_t fg_script_event(struct fg_builder *builder, const struct fg_script_heading *heading)
{
	struct fg_profile *profile = builder->profile;
	struct fg_line name = heading->event.size ? heading->event : fg_line_of("samples");
	const struct fg_event *known =
		fg_profile_event_of_text(profile, fg_builder_text(builder, name), false);
	if (known)
		return fg_event_number(profile, known);

	const struct fg_event_type *type = find_type(name);
	/* Each hit of a tracepoint is a sample, but a counter's needs its period to be more. */
	bool counted = heading->has_period || (!type && fg_line_find(name, ":"));
	const char *unit = !counted ? "samples" : type ? type->unit : "events";
	uint32_t event =
		fg_builder_event(builder, name, unit, type ? type->palette : "hot",
				 type ? type->meaning : "Wide frames have this event most often.");
	if (type)
		profile->events.items[event].requested = fg_profile_intern(profile, type->name);
	return event;
}
