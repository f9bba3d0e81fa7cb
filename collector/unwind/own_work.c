#include "own_work.h"
#include <fgtrace/profile/frames.h>

void fg_kernel_note_own_site(struct fg_kernel_frames *kernel, const struct fg_ids *frames)
{
	if (!frames->len || !(kernel->own_traits & FG_KERNEL_OWN_PROGRAM))
		return;
	uint32_t leaf = frames->items[0];
	if (fg_kernel_traits(kernel, leaf) & FG_KERNEL_SITE_NOTED)
		return;
	kernel->traits.items[leaf] |= FG_KERNEL_SITE_NOTED;
	fg_set_add(&kernel->own_sites, fg_profile_function(kernel->profile, leaf));
}

/*
 * How many frames from `first` on are fgtrace's own work, up to where an interrupt began or
 * another's program runs. The code that calls tracers is shared, so it is fgtrace's only below its
 * own program, or at a place where its own events fire.
 */
static size_t own_frames(struct fg_kernel_frames *kernel, const struct fg_ids *frames, size_t first)
{
	size_t end = first;
	bool dispatches = false;
	for (size_t i = first; i < frames->len; i++) {
		uint32_t location = frames->items[i];
		unsigned traits = fg_kernel_traits(kernel, location);
		bool calls_own = end == i && end > first;
		if (traits & kernel->own_traits || (traits & FG_KERNEL_TRACING && calls_own))
			end = i + 1;
		else if (traits & (FG_KERNEL_PROGRAM | FG_KERNEL_NAMELESS | FG_KERNEL_INTERRUPT))
			break;
		else if (dispatches && !(traits & FG_KERNEL_TRACING) &&
			 fg_set_has(&kernel->own_sites,
				    fg_profile_function(kernel->profile, location)))
			end = i;
		dispatches = traits & FG_KERNEL_TRACING;
	}
	return end - first;
}

void fg_kernel_fold_own_work(struct fg_kernel_frames *kernel, struct fg_ids *frames)
{
	if (!kernel->own_traits)
		return;
	size_t kept = 0;
	bool may_begin = true;
	for (size_t i = 0; i < frames->len;) {
		size_t count = may_begin ? own_frames(kernel, frames, i) : 0;
		uint32_t location =
			count ? fg_symbols_locate_kernel_name(kernel->symbols, FG_OWN_WORK_FRAME, 0)
			      : frames->items[i];
		/* What an interrupt stopped may be own work too. */
		may_begin = fg_kernel_traits(kernel, location) & FG_KERNEL_INTERRUPT;
		frames->items[kept++] = location;
		i += count ?: 1;
	}
	frames->len = kept;
}
