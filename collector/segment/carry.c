#include "carry.h"
#include <fgtrace/base/text.h>

void fg_carrier_deinit(struct fg_carrier *carrier)
{
	fg_map_deinit(&carrier->threads);
}

static uint32_t carry_text(struct fg_carrier *carrier, uint32_t text)
{
	return fg_profile_intern(carrier->to, fg_profile_text(carrier->from, text));
}

#define CARRY_TEXTS(carrier, ...)                                                                  \
	do {                                                                                       \
		uint32_t *texts[] = { __VA_ARGS__ };                                               \
		fg_array_each(text, texts)                                                         \
			**text = carry_text(carrier, **text);                                      \
	} while (0)

static uint32_t carry_thread(struct fg_carrier *carrier, uint32_t old)
{
	uint32_t row = (uint32_t)fg_map_get(&carrier->threads, old);
	if (row)
		return row;
	struct fg_thread thread = carrier->from->threads.items[old];
	thread.ancestors = carry_text(carrier, thread.ancestors);
	row = fg_profile_add_thread(carrier->to, &thread);
	fg_map_put(&carrier->threads, old, row);
	return row;
}

uint32_t fg_carry_task(struct fg_carrier *carrier, uint32_t task)
{
	if (!task)
		return 0;
	struct fg_task row = carrier->from->tasks.items[task];
	row.thread = carry_thread(carrier, row.thread);
	CARRY_TEXTS(carrier, &row.name, &row.process, &row.executable, &row.cgroups, &row.host);
	return fg_profile_task(carrier->to, &row);
}

static uint32_t carry_location(struct fg_carrier *carrier, uint32_t old)
{
	const struct fg_profile *from = carrier->from;
	const struct fg_location *location = &from->locations.items[old];
	const struct fg_name *name = &from->names.items[location->name];
	const struct fg_binary *binary = &from->binaries.items[location->binary];
	const char *path = fg_profile_text(from, binary->path);
	if (location->kind == FG_LOCATION_MARKER)
		return fg_profile_marker(carrier->to, (enum fg_marker)location->offset);
	if (fg_text_equal(path, FG_FIELD_BINARY))
		return fg_profile_field_value(carrier->to, fg_profile_text(from, name->function));

	uint32_t its_binary = fg_profile_binary(
		carrier->to, path, fg_profile_text(from, binary->build_id), binary->bias);
	uint32_t row =
		fg_profile_location(carrier->to, location->kind, its_binary, location->offset);
	if (location->name && !carrier->to->locations.items[row].name)
		fg_profile_name(carrier->to, row, carry_text(carrier, name->function), name->start,
				NULL);
	return row;
}

uint32_t fg_carry_stack(struct fg_carrier *carrier, uint32_t stack)
{
	FG_AUTO_VEC struct fg_ids frames = { 0 };
	for (; stack; stack = carrier->from->stacks.items[stack].parent)
		fg_vec_push(&frames, carrier->from->stacks.items[stack].location);
	while (frames.len)
		stack = fg_profile_stack(carrier->to, stack,
					 carry_location(carrier, frames.items[--frames.len]));
	return stack;
}

void fg_carry_description(struct fg_carrier *carrier, size_t notice_count)
{
	struct fg_header *header = &carrier->to->header;
	*header = carrier->from->header;
	CARRY_TEXTS(carrier, &header->host, &header->kernel, &header->machine, &header->command,
		    &header->selection, &header->graphs);
	fg_vec_each(old, &carrier->from->events) {
		struct fg_event event = *old;
		event.lost = 0;
		CARRY_TEXTS(carrier, &event.name, &event.requested, &event.unit, &event.palette,
			    &event.meaning);
		fg_profile_add_event(carrier->to, &event);
	}
	for (size_t i = 0; i < notice_count; i++) {
		const struct fg_notice *notice = &carrier->from->notices.items[i];
		fg_profile_notice(carrier->to, notice->code, notice->subject, notice->remedy, "%s",
				  notice->text);
	}
}
