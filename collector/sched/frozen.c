#include "frozen.h"
#include "../system/sources.h"
#include "machine.h"
#include <fgtrace/base/file.h>
#include <fgtrace/base/units.h>

bool fg_frozen_by_stack(const struct fg_profile *profile, uint32_t stack, enum fg_state state)
{
	for (; stack; stack = profile->stacks.items[stack].parent) {
		uint32_t location = profile->stacks.items[stack].location;
		if (profile->locations.items[location].kind != FG_LOCATION_KERNEL)
			return false;
		const char *function = fg_profile_function(profile, location);
		if (fg_text_equal(function, "__schedule") || fg_text_equal(function, "schedule"))
			continue;
		/* Compilers inline the trap into get_signal(), which has no other sleep. */
		bool trap = fg_text_equal(function, "do_freezer_trap") ||
			    fg_text_equal(function, "get_signal");
		return trap ? state == FG_STATE_SLEEPING || state == FG_STATE_UNINTERRUPTIBLE
			    : fg_text_equal(function, "__refrigerator");
	}
	return false;
}

/* One look at the cgroups, in which each is read once. */
struct survey {
	const char *proc;
	uint64_t start;
	char *mounts;
	struct fg_strings cgroups;  /* as threads list them */
	FG_VEC(uint64_t) frozen_at; /* numbered alike; 0 if it is not frozen */
};

static void survey_deinit(struct survey *survey)
{
	free(survey->mounts);
	fg_strings_deinit(&survey->cgroups);
	fg_vec_deinit(&survey->frozen_at);
}

/* `controller` is NULL for version 2. */
static bool file_has(struct survey *survey, const char *lines, const char *controller,
		     const char *file, const char *words)
{
	survey->mounts = survey->mounts ?: fg_read_text("%s/self/mountinfo", survey->proc);
	FG_AUTO_FREE char *directory = fg_cgroup_directory(survey->mounts ?: "", lines, controller);
	FG_AUTO_FREE char *text = directory ? fg_read_text("%s/%s", directory, file) : NULL;
	return text && strstr(text, words);
}

/* Both say so only when the last of the cgroup's threads has been frozen. */
static bool read_frozen(struct survey *survey, const char *lines)
{
	return file_has(survey, lines, "freezer", "freezer.state", "FROZEN") ||
	       (survey->start && file_has(survey, lines, NULL, "cgroup.events", "frozen 1"));
}

static uint64_t frozen_at(struct survey *survey, const char *lines)
{
	if (!lines || !*lines || (!survey->start && !strstr(lines, "freezer")))
		return 0;
	uint32_t id = fg_intern(&survey->cgroups, lines);
	if (id >= survey->frozen_at.len) {
		uint64_t time = read_frozen(survey, lines) ? fg_clock_ns(CLOCK_MONOTONIC) : 0;
		*fg_vec_at(&survey->frozen_at, id) = time;
	}
	return survey->frozen_at.items[id];
}

void fg_frozen_find(const struct fg_tasks *tasks, uint64_t start)
{
	FG_AUTO(survey_deinit) struct survey survey = { .proc = tasks->proc, .start = start };
	fg_map_each(slot, &tasks->threads) {
		const struct fg_live_thread *thread = fg_map_slot_pointer(slot);
		bool followed = thread->sched && thread->sched->followed;
		uint64_t time = followed ? frozen_at(&survey, thread->cgroups) : 0;
		if (time)
			fg_sched_seen_frozen(thread->sched, start ?: time);
	}
}
