#include "shortfalls.h"
#include <fgtrace/base/units.h>
#include <inttypes.h>

static void note_flaws(struct fg_profile *profile, const struct fg_record_flaws *flaws,
		       uint64_t undecodable)
{
	if (flaws->damaged_at)
		fg_profile_notice(profile, "input-damaged", NULL,
				  "If perf wrote to a pipe, keep its messages and its command's "
				  "output out of that.",
				  "The perf.data has something that is no record at byte %s. What "
				  "comes before that is shown.",
				  fg_show_count(flaws->damaged_at).text);
	if (flaws->cut)
		fg_profile_notice(profile, "input-cut", NULL,
				  "Copy it again, or end perf with Ctrl-C so that it can finish.",
				  "The perf.data is cut short. The records that it has are shown, "
				  "but names may be missing.");
	if (flaws->unknown)
		fg_profile_notice(profile, "records-unknown", NULL, NULL,
				  "%s records are of kinds that fgtrace does not know, such as "
				  "%" PRIu32 ", and are left out.",
				  fg_show_count(flaws->unknown).text, flaws->first_unknown);
	if (undecodable)
		fg_profile_notice(profile, "records-unreadable", NULL, NULL,
				  "%s records could not be decoded, and are left out.",
				  fg_show_count(undecodable).text);
	if (flaws->trace_bytes)
		fg_profile_notice(profile, "trace-not-decoded", NULL,
				  "`perf inject --itrace=i100usg --strip` makes samples of it.",
				  "%s of the processor's own trace are left out.",
				  fg_show_bytes(flaws->trace_bytes).text);
}

/*
 * A ring's losses are told under whichever event wrote next. Since Linux 6.0 perf tells the same
 * losses again at the end, each under its own event.
 */
static void note_loss(const struct fg_player *player, struct fg_profile *profile)
{
	uint64_t in_rings = 0, by_count = 0;
	fg_vec_each(track, &player->tracks.all) {
		in_rings = fg_add_capped(in_rings, *track ? (*track)->lost_in_ring : 0);
		by_count = fg_add_capped(by_count, *track ? (*track)->lost_by_count : 0);
	}
	fg_vec_each(each, &player->tracks.all) {
		const struct fg_track *track = *each;
		if (!track || !track->name)
			continue;
		uint64_t lost = by_count >= in_rings ? track->lost_by_count : track->lost_in_ring;
		profile->events.items[track->desc.event].lost = lost;
		if (track->event == player->switches.switching)
			profile->events.items[player->switches.row].lost = lost;
	}
	if (in_rings || by_count)
		fg_profile_notice(profile, "samples-lost", NULL,
				  "Give perf larger buffers with -m, or ask for fewer samples.",
				  "%s records were lost while perf recorded. The graphs lack them.",
				  fg_show_count(fg_max(in_rings, by_count)).text);
}

static void note_events(const struct fg_player *player, struct fg_profile *profile)
{
	uint64_t all_have = UINT64_MAX;
	bool any_stacks = false, any_samples = false;
	fg_vec_each(each, &player->tracks.all) {
		const struct fg_track *track = *each;
		if (!track || !track->samples)
			continue;
		uint64_t has = track->event->attr.sample_type;
		all_have &= has;
		any_samples = true;
		any_stacks |= has & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
		if (track->throttles)
			fg_profile_notice(profile, "throttled", track->name,
					  "Ask perf for fewer samples with -F or -c.",
					  "The kernel throttled %s %s, each time for up to a tick. "
					  "The graph lacks what happened then.",
					  track->name,
					  fg_show_weight(track->throttles, "times").text);
	}
	if (any_samples && !any_stacks)
		fg_profile_notice(profile, "no-stacks", NULL,
				  "Record with perf's -g, or --call-graph dwarf.",
				  "The recording has no call stacks, only the sampled functions.");
	const struct fg_view *view = player->reading->view;
	if (!view)
		return;
	if ((view->by == FG_BY_CPU || view->tasks.cpus.len) && !(all_have & PERF_SAMPLE_CPU))
		fg_profile_notice(profile, "no-cpus", NULL, "Record with perf's --sample-cpu.",
				  "The samples do not name their CPUs.");
	if ((view->by == FG_BY_CGROUP || view->tasks.cgroups.len) &&
	    !(all_have & PERF_SAMPLE_CGROUP))
		fg_profile_notice(profile, "no-cgroups", NULL, "Record with perf's --all-cgroups.",
				  "The samples do not name their cgroups.");
}

static void note_scheduler(const struct fg_scheduler *scheduler, struct fg_profile *profile)
{
	double unknown = fg_share(scheduler->unknown_ns, scheduler->alive_ns);
	if (unknown >= 0.01)
		fg_profile_notice(
			profile, "time-unknown", "off-cpu",
			"fgtrace's own recordings have the waits that began before them.",
			"For %s of the threads' time, their state is not known: they were "
			"waiting when perf began, or records were lost. No graph has that time.",
			fg_show_share(unknown).text);
	if (scheduler->anomalies)
		fg_profile_notice(
			profile, "scheduler-anomalies", "off-cpu", NULL,
			"%s scheduler records were out of order or lacked their counterparts. "
			"Time that they leave in doubt is counted as unknown.",
			fg_show_count(scheduler->anomalies).text);
}

void fg_note_shortfalls(const struct fg_player *player, const struct fg_record_flaws *flaws)
{
	struct fg_profile *profile = player->reading->profile;
	note_flaws(profile, flaws, player->undecodable);
	note_loss(player, profile);
	note_events(player, profile);
	note_scheduler(&player->model.off_cpu.scheduler, profile);
	if (player->samples.not_unwound)
		fg_profile_notice(
			profile, "copies-not-unwound", NULL,
			"Pipe `perf script` into fgtrace, or record with --call-graph fp.",
			"%s samples have copies of stacks that are not of x86 or arm64 "
			"programs, which fgtrace cannot unwind.",
			fg_show_count(player->samples.not_unwound).text);
	if (player->contents->recorded.took_on_trust)
		fg_profile_notice(profile, "binaries-unchecked", NULL,
				  "Record with `perf record --buildid-mmap`.",
				  "The recording has no build ids for some files, so their copies "
				  "under --symfs were used unchecked.");
}
