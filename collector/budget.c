#include "budget.h"
#include "system/sources.h"
#include <fgtrace/base/file.h>
#include <fgtrace/base/numbers.h>
#include <unistd.h>

/* Half of one CPU, or a twentieth of them all if that is more. */
#define USUAL_SHARE 0.5
#define USUAL_SHARE_OF_HOST 0.05
#define USUAL_MEMORY (UINT64_C(1) << 30)
#define FRAMES_WHEN_SHORT 4

#define MORE_CPU "Raise --max-cpu, or narrow the recording with --comm, -p or -e."

/* Page cache is not counted, since the kernel takes that back before it kills. */
static uint64_t room_in(const struct fg_limited_cgroup *cgroup)
{
	FG_AUTO_FREE char *text = fg_read_text("%s/memory.stat", cgroup->directory);
	uint64_t used = fg_keyed_number(text ?: "", cgroup->unified ? "anon" : "total_rss") +
			fg_keyed_number(text ?: "", cgroup->unified ? "shmem" : "total_shmem");
	return fg_sub_capped(cgroup->memory_limit, used);
}

static uint64_t room_in_own_cgroups(const struct fg_host *host)
{
	uint32_t pid = (uint32_t)getpid();
	FG_AUTO_FREE char *lines = fg_proc_cgroups(host->proc, pid, pid);
	FG_AUTO(fg_cgroups_deinit) struct fg_cgroups cgroups = { 0 };
	fg_cgroups_add(&cgroups, host, lines ?: "");
	uint64_t room = UINT64_MAX;
	fg_vec_each(cgroup, &cgroups.limited)
		if (cgroup->memory_limit)
			room = fg_min(room, room_in(cgroup));
	return room;
}

void fg_budget_init(struct fg_budget *budget, const struct fg_collector_options *options,
		    size_t cpu_count)
{
	double of_host = USUAL_SHARE_OF_HOST * (double)cpu_count;
	budget->cpu_share = of_host > USUAL_SHARE ? of_host : USUAL_SHARE;
	if (options->max_cpu_percent)
		budget->cpu_share = (double)options->max_cpu_percent / 100;
	uint64_t wanted = options->max_memory ?: USUAL_MEMORY;
	/* The rest is for the others in the cgroup, and for what the kernel charges to fgtrace. */
	uint64_t allowed = fg_max(room_in_own_cgroups(options->host) / 3 * 2, FG_LEAST_MEMORY);
	budget->memory = fg_min(wanted, allowed);
	budget->set_by_cgroup = allowed < wanted;
}

void fg_budget_share_out(struct fg_budget *budget, struct fg_drain *drain)
{
	uint64_t rings = fg_streams_ring_size(drain->streams) * drain->streams->rings.len;
	budget->heap = budget->memory - fg_min(rings, fg_budget_for_rings(budget));
	fg_queue_bound(drain->queue, budget->memory / 8);
	drain->controller.governor.share = budget->cpu_share;
}

enum fg_memory_state fg_budget_memory_state(const struct fg_budget *budget)
{
	enum {
		RESIDENT = 1,
		OF_FILES,
		FIELDS
	};
	FG_AUTO_FREE char *text = fg_read_text("/proc/self/statm");
	uint64_t pages[FIELDS];
	fg_scan_numbers(text, pages, FIELDS);
	uint64_t used = fg_sub_capped(pages[RESIDENT], pages[OF_FILES]) * (uint64_t)getpagesize();
	if (used >= budget->heap / 4 * 3)
		return FG_MEMORY_SPENT;
	return used >= budget->heap / 2 ? FG_MEMORY_SHORT : FG_MEMORY_AMPLE;
}

void fg_budget_heed(const struct fg_budget *budget, enum fg_memory_state state,
		    struct fg_drain *drain, struct fg_model *model)
{
	drain->controller.governor.least_level = state != FG_MEMORY_AMPLE;
	model->unwinder.frames_if_new = state == FG_MEMORY_AMPLE ? 0 : FRAMES_WHEN_SHORT;
	if (state == FG_MEMORY_AMPLE)
		return;
	fg_profile_notice(
		model->tasks.profile, "memory-limit", NULL,
		budget->set_by_cgroup
			? "Run fgtrace in a cgroup with more memory, or narrow the recording."
			: "Raise --max-memory, or narrow the recording with --comm, -p or -e.",
		"To stay within %s of memory%s, fgtrace took fewer samples and cut new stacks to "
		"their last %d frames%s. Weights are right.",
		fg_show_bytes(budget->memory).text,
		budget->set_by_cgroup ? ", its part of its cgroup's limit" : "", FRAMES_WHEN_SHORT,
		state == FG_MEMORY_SPENT ? ", and then ended the recording early" : "");
}

static void note_removed_probe(struct fg_profile *profile, const struct fg_stream *stream,
			       double percent)
{
	const char *name = fg_profile_text(profile, profile->events.items[stream->event].name);
	fg_profile_notice(
		profile, "probe-removed", name,
		"Raise --max-cpu, or probe a function that is called less often.",
		"%s was hit so often that its callers paid about %.0f%% of a CPU or more, and it was "
		"removed. Only the calls of the first %s are counted.",
		name, percent,
		fg_show_time(fg_sub_capped(stream->closed_at, profile->header.start)).text);
}

void fg_budget_note(const struct fg_budget *budget, const struct fg_drain *drain,
		    struct fg_profile *profile)
{
	double percent = budget->cpu_share * 100;
	fg_vec_each(stream, &drain->streams->all)
		if ((*stream)->closed_at)
			note_removed_probe(profile, *stream, percent);
	unsigned level = drain->controller.governor.highest_level;
	if (level)
		fg_profile_notice(
			profile, "cpu-limit", NULL, MORE_CPU,
			"fgtrace reached its limit of %.0f%% of a CPU, and took fewer samples. "
			"Weights are right, but narrow frames are less certain.%s",
			percent,
			level == FG_MOST_THRIFT ? " It may have stayed above the limit even so."
						: "");
	uint64_t paused = drain->shedder.paused_ns;
	if (paused)
		fg_profile_notice(
			profile, "scheduler-paused", "off-cpu", MORE_CPU,
			"To keep to %.0f%% of a CPU, context switches were not traced for "
			"%s. That time is counted as unknown.",
			percent, fg_show_time(paused).text);
}
