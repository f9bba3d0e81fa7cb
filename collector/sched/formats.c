#include "formats.h"
#include "machine.h"
#include <fgtrace/base/cursor.h>

#define TRACE_FLAG_HARDIRQ 0x08
#define TRACE_FLAG_SOFTIRQ 0x10
#define LARGEST_RECORD 256

/* "S", "R+" for preempted, "D|K" for killable, "D|N" for an idle kernel thread on older kernels. */
static enum fg_state state_of_letters(const char *letters)
{
	size_t size = strcspn(letters, " ");
	if (memchr(letters, '+', size))
		return FG_STATE_RUNNABLE;
	if (memchr(letters, 'N', size))
		return FG_STATE_SLEEPING;
	return fg_state_of_letter(letters[0]);
}

/* A bit that has no letter marks a preemption. */
static enum fg_state state_of_bits(const struct fg_sched_formats *formats, uint64_t value)
{
	char letters[sizeof(formats->letters) + 1] = { 0 };
	size_t count = 0;
	for (size_t bit = 0; bit < sizeof(formats->letters); bit++)
		if (value >> bit & 1 && formats->letters[bit])
			letters[count++] = formats->letters[bit];
	return count ? state_of_letters(letters) : FG_STATE_RUNNABLE;
}

/* The bits differ between kernels, so a record is printed by the kernel's own format and read. */
static enum fg_state decode_state(const struct fg_sched_formats *formats, uint64_t value)
{
	if (!formats->switching)
		return state_of_bits(formats, value);
	const struct tep_format_field *field = formats->prev_state;
	uint8_t data[LARGEST_RECORD] = { 0 };
	if (field->offset < 2 || (size_t)field->size > sizeof(value) ||
	    field->offset + field->size > LARGEST_RECORD)
		return FG_STATE_UNKNOWN;
	uint16_t id = (uint16_t)formats->switching->id;
	memcpy(data, &id, sizeof(id));
	memcpy(data + field->offset, &value, (size_t)field->size);
	struct tep_record record = { .data = data, .size = sizeof(data) };
	struct trace_seq text;
	trace_seq_init(&text);
	tep_print_event(formats->switching->tep, &text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&text);
	const char *at = strstr(text.buffer, "prev_state=");
	enum fg_state state = at ? state_of_letters(at + strlen("prev_state=")) : FG_STATE_UNKNOWN;
	trace_seq_destroy(&text);
	return state;
}

struct fg_error *fg_sched_formats_init(struct fg_sched_formats *formats, struct fg_tracefs *tracefs)
{
	*formats = (struct fg_sched_formats){ 0 };
	FG_TRY(fg_tracefs_find(tracefs, "sched:sched_switch", &formats->switching));
	FG_TRY(fg_tracefs_find(tracefs, "sched:sched_waking", &formats->waking));
	/* Before Linux 4.3 there is only this, which often fires in an interrupt on another CPU. */
	if (!formats->waking)
		FG_TRY(fg_tracefs_find(tracefs, "sched:sched_wakeup", &formats->waking));
	if (formats->switching) {
		formats->prev_pid = tep_find_field(formats->switching, "prev_pid");
		formats->prev_state = tep_find_field(formats->switching, "prev_state");
		formats->next_pid = tep_find_field(formats->switching, "next_pid");
	}
	if (formats->waking) {
		formats->woken_pid = tep_find_field(formats->waking, "pid");
		formats->flags = tep_find_common_field(formats->waking, "common_flags");
	}
	if (!formats->woken_pid || !formats->flags)
		formats->waking = NULL;
	if (!formats->switching || !formats->prev_pid || !formats->prev_state || !formats->next_pid)
		return fg_error_advise(
			fg_error_new(FG_ERROR_UNSUPPORTED,
				     "this kernel has no sched:sched_switch tracepoint"),
			"use a kernel built with CONFIG_EVENT_TRACING");
	/* Every kernel agrees on these. A state that cannot be read would pass for a death. */
	if (decode_state(formats, 0) != FG_STATE_RUNNABLE ||
	    decode_state(formats, 1) != FG_STATE_SLEEPING)
		return fg_error_advise(
			fg_error_new(FG_ERROR_FORMAT,
				     "the task states of sched:sched_switch cannot be read"),
			"use a newer libtraceevent");
	return NULL;
}

void fg_sched_formats_deinit(struct fg_sched_formats *formats)
{
	fg_map_deinit(&formats->state_of_value);
}

static uint64_t read_field(const struct tep_format_field *field, const void *raw, size_t size,
			   bool *short_record)
{
	struct fg_cursor cursor = fg_cursor_over(raw, size);
	fg_cursor_bytes(&cursor, (size_t)field->offset);
	uint64_t value = fg_cursor_number(&cursor, (size_t)field->size);
	*short_record |= cursor.overrun;
	return value;
}

bool fg_sched_read_switch(struct fg_sched_formats *formats, const void *raw, size_t size,
			  struct fg_switch_fields *fields)
{
	bool short_record = false;
	fields->prev_pid = (uint32_t)read_field(formats->prev_pid, raw, size, &short_record);
	fields->next_pid = (uint32_t)read_field(formats->next_pid, raw, size, &short_record);
	uint64_t value = read_field(formats->prev_state, raw, size, &short_record);
	fields->state = (enum fg_state)fg_map_get(&formats->state_of_value, value);
	if (!fields->state) {
		fields->state = decode_state(formats, value);
		fg_map_put(&formats->state_of_value, value, fields->state);
	}
	return !short_record;
}

bool fg_sched_read_waking(const struct fg_sched_formats *formats, const void *raw, size_t size,
			  struct fg_waking_fields *fields)
{
	if (!formats->woken_pid || !formats->flags)
		return false;
	bool short_record = false;
	fields->pid = (uint32_t)read_field(formats->woken_pid, raw, size, &short_record);
	uint64_t flags = read_field(formats->flags, raw, size, &short_record);
	fields->context = flags & TRACE_FLAG_HARDIRQ   ? FG_IN_HARD_INTERRUPT
			  : flags & TRACE_FLAG_SOFTIRQ ? FG_IN_SOFT_INTERRUPT
						       : FG_IN_TASK;
	return !short_record;
}
