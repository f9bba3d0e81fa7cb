/*
 * Most frames are found without hashing. Sorted lines begin as the line before did; and in any
 * order, a frame is usually followed by the one that followed it first.
 */
#include "folded_frames.h"
#include "folded_line.h"
#include <fgtrace/base/text.h>

void fg_folded_frames_deinit(struct fg_folded_frames *frames)
{
	fg_vec_deinit(&frames->locations);
	fg_vec_deinit(&frames->tasks);
	fg_vec_deinit(&frames->names);
	fg_buffer_deinit(&frames->last_text);
	fg_vec_deinit(&frames->steps);
}

static uint32_t add_location(struct fg_profile *profile, uint32_t text)
{
	static const struct {
		const char *name;
		enum fg_marker marker;
	} markers[] = {
		{ "[truncated]", FG_MARKER_TRUNCATED },
		{ "[broken]", FG_MARKER_BROKEN },
		{ "[no stack]", FG_MARKER_NO_STACK },
		{ "", FG_MARKER_UNKNOWN },
	};
	const char *name = fg_profile_text(profile, text);
	fg_array_each(marker, markers)
		if (fg_text_equal(marker->name, name))
			return fg_profile_marker(profile, marker->marker);
	char annotation = fg_annotation_of(name);
	enum fg_location_kind kind = annotation == 'j' ? FG_LOCATION_JIT : FG_LOCATION_USER;
	return fg_profile_named_frame(profile, annotation == 'k' ? FG_LOCATION_KERNEL : kind, 0,
				      text);
}

static uint32_t find_location(struct fg_folded_frames *frames, const char *name, size_t size)
{
	struct fg_strings *strings = &frames->profile->strings;
	uint32_t text = fg_intern_bytes(strings, name, size);
	uint32_t *location = fg_vec_at(&frames->locations, text);
	if (!*location) {
		*location = add_location(frames->profile, text);
		*fg_vec_at(&frames->names, *location) =
			(struct fg_line){ fg_string(strings, text), size };
	}
	return *location;
}

static size_t shared_size(const char *a, const char *b, size_t size)
{
	size_t same = 0;
	for (size_t run = 128; run; run /= 8)
		while (size - same >= run && memcmp(a + same, b + same, run) == 0)
			same += run;
	return same + (same < size && a[same] == b[same]);
}

/* Leaves the steps that this text shares with the last one. */
static void keep_shared_steps(struct fg_folded_frames *frames, struct fg_line text)
{
	struct fg_buffer *last = &frames->last_text;
	size_t same = shared_size(text.at, last->bytes, fg_min(text.size, last->len));
	/* The byte after a ';' has a say in whether it ends a frame. */
	while (frames->steps.len && fg_vec_last(&frames->steps)->end + 2 > same)
		frames->steps.len--;
	last->len = same;
	fg_buffer_add(last, text.at + same, text.size - same);
}

/* The size of the frame that the text starts with, if it is that of the row after `stack`; or 0. */
static size_t guess_next(const struct fg_folded_frames *frames, uint32_t stack, const char *text,
			 size_t size)
{
	const struct fg_profile *profile = frames->profile;
	if (stack + 1 == profile->stacks.len || profile->stacks.items[stack + 1].parent != stack)
		return 0;
	uint32_t location = profile->stacks.items[stack + 1].location;
	if (location >= frames->names.len)
		return 0;
	struct fg_line name = frames->names.items[location];
	bool ends = name.size == size ||
		    (name.size + 1 < size && text[name.size] == ';' && text[name.size + 1] != ' ');
	return name.size && ends && memcmp(text, name.at, name.size) == 0 ? name.size : 0;
}

static uint32_t task_named_after(struct fg_folded_frames *frames, uint32_t stack)
{
	struct fg_profile *profile = frames->profile;
	uint32_t location = profile->stacks.items[stack].location;
	uint32_t *task = fg_vec_at(&frames->tasks, location);
	if (!*task) {
		uint32_t name =
			profile->names.items[profile->locations.items[location].name].function;
		*task = fg_profile_task(profile, &(struct fg_task){ .name = name });
	}
	return *task;
}

static uint32_t cut_to_depth(struct fg_folded_frames *frames)
{
	struct fg_profile *profile = frames->profile;
	uint32_t stack =
		fg_profile_stack(profile, 0, fg_profile_marker(profile, FG_MARKER_TRUNCATED));
	for (size_t i = frames->steps.len - FG_DEEPEST_STACK; i < frames->steps.len; i++)
		stack = fg_profile_stack(
			profile, stack,
			profile->stacks.items[frames->steps.items[i].stack].location);
	return stack;
}

uint32_t fg_folded_stack(struct fg_folded_frames *frames, struct fg_line text, uint32_t *task)
{
	keep_shared_steps(frames, text);
	bool shares = frames->steps.len;
	uint32_t stack = shares ? fg_vec_last(&frames->steps)->stack : 0;
	for (size_t at = shares ? fg_vec_last(&frames->steps)->end + 1 : 0; at < text.size; at++) {
		size_t size = guess_next(frames, stack, text.at + at, text.size - at);
		if (size) {
			stack++;
		} else {
			size = fg_folded_frame_size(text.at + at, text.size - at);
			stack = fg_profile_stack(frames->profile, stack,
						 find_location(frames, text.at + at, size));
		}
		at += size;
		fg_vec_push(&frames->steps, (struct fg_folded_step){ (uint32_t)at, stack });
	}
	*task = stack ? task_named_after(frames, frames->steps.items[0].stack) : 0;
	return frames->steps.len > FG_DEEPEST_STACK ? cut_to_depth(frames) : stack;
}
