#include "progress.h"
#include <fgtrace/base/privilege.h>
#include <fgtrace/base/units.h>

#define LESS_LOAD "Record fewer events at a time, or use --call-graph fp."

void fg_note_access(struct fg_profile *profile, const struct fg_access *access)
{
	if (!access->kernel)
		fg_profile_notice(
			profile, "user-only", NULL,
			fg_user_or_root("Run fgtrace with sudo.", "Give fgtrace CAP_PERFMON."),
			"Without privileges only user mode is sampled: time and events in the "
			"kernel are missing.");
	if (access->pid_namespace && access->system_wide)
		fg_profile_notice(
			profile, "pid-namespace", NULL,
			"Run fgtrace on the host to see every task.",
			"fgtrace runs in a pid namespace, so tasks outside it are left out.");
}

static const char *estimate(const struct fg_evsel *evsel)
{
	const struct fg_event_spec *spec = evsel->desc.spec;
	return spec && (spec->weight || spec->argument)
		       ? " The sum is an estimate, from the amounts in the samples."
		       : "";
}

static void note_probe(struct fg_profile *profile, const struct fg_evsel *evsel, const char *name)
{
	if (fg_event_is(&evsel->desc, FG_EVENT_UPROBE) &&
	    evsel->stats.highest_period > evsel->desc.period)
		fg_profile_notice(
			profile, "probe-costly", name,
			"Record briefly, or probe a function that is called less often.",
			"Every call of %s, in any process that uses its file, traps into "
			"the kernel whether it is sampled or not, which slows the caller.",
			evsel->desc.spec->function);
}

static void note_loss(struct fg_profile *profile, const struct fg_evsel *evsel, const char *name)
{
	static const char *const consequences[] = {
		[FG_ROLE_SAMPLES] = "The graph lacks those of the selected tasks.",
		[FG_ROLE_SWITCH] = "The time around them is counted as unknown.",
		[FG_ROLE_BPF_STACKS] = "Thread times are exact; those waits show as [no stack].",
	};
	uint64_t lost = profile->events.items[evsel->desc.event].lost += evsel->stats.lost_noted;
	if (!evsel->stats.lost_noted)
		return;
	fg_profile_notice(profile, "samples-lost", name, LESS_LOAD,
			  "%s %s of %s came faster than they could be read, and were lost. %s%s",
			  fg_show_count(lost).text,
			  evsel->desc.role == FG_ROLE_SWITCH ? "context switches" : "samples", name,
			  evsel->desc.makes_up_loss ? "Their events were counted, and given to the "
						      "sample before each gap."
						    : consequences[evsel->desc.role],
			  estimate(evsel));
}

/* The worst that has come of the events that share a budget. */
struct strain {
	uint64_t period;
	uint32_t copy;
};

static void note_pace(struct fg_profile *profile, const struct fg_evsel *evsel, const char *name,
		      struct strain *worst)
{
	if (!evsel->desc.shares_budget)
		*worst = (struct strain){ 0, UINT32_MAX };
	if (evsel->desc.spec && evsel->desc.spec->glob)
		name = evsel->desc.spec->glob;
	uint64_t period = worst->period = fg_max(worst->period, evsel->stats.highest_period);
	if (period > evsel->desc.period && evsel->desc.role == FG_ROLE_BPF_STACKS)
		fg_profile_notice(
			profile, "quantum-raised", name,
			"Narrow the recording with --comm, -p or -t.",
			"So many threads were waiting that waits of up to %s were sampled, "
			"and not all taken. Totals are exact, and widths are estimates.",
			fg_show_time(period).text);
	else if (period > evsel->desc.period && !evsel->pacing.is_slowed)
		fg_profile_notice(
			profile, "period-raised", name,
			"-c 1 --call-graph fp takes every one, at a higher cost.",
			"%s came in bursts, from these tasks or others on their CPUs, in which as few as 1 in %s was sampled. Each "
			"sample is weighed by the events that it stands for.%s",
			name, fg_show_count(period).text, estimate(evsel));

	uint32_t copy = worst->copy = (uint32_t)fg_min(worst->copy, evsel->stats.smallest_copy);
	if (copy >= FG_WHOLE_COPY || copy >= evsel->desc.copy)
		return;
	const char *remedy = evsel->desc.role == FG_ROLE_SAMPLES
				     ? "Ask for fewer samples with -F or -c, or leave both out."
				     : "Where BPF can be used, stacks stay whole at any rate.";
	FG_AUTO_FREE char *how = copy > evsel->desc.least_copy
					 ? fg_format("copies of %s", fg_show_bytes(copy).text)
					 : fg_strdup("frame pointers alone");
	fg_profile_notice(profile, "stacks-stepped-down", name, remedy,
			  "%s came too fast to copy whole stacks, and at times stepped down to %s. "
			  "Weights are right, but more stacks are cut or broken.",
			  name, how);
}

static void note_counters(struct fg_profile *profile, const struct fg_evsel *evsel,
			  const char *name, uint64_t throttles)
{
	if (throttles)
		fg_profile_notice(
			profile, "throttled", name,
			"Ask for fewer samples with -F or -c; the limit is the sysctl "
			"kernel.perf_event_max_sample_rate.",
			"The kernel throttled %s %s, each time for up to a tick. The graph "
			"lacks what happened then.",
			name, fg_show_weight(throttles, "times").text);
	uint64_t enabled = evsel->stats.enabled_ns;
	uint64_t running = evsel->stats.running_ns;
	if (running < enabled - enabled / 100)
		fg_profile_notice(profile, "multiplexed", name,
				  "Record fewer hardware events at a time.",
				  "%s had a hardware counter for only %s of the time%s.", name,
				  fg_show_share(fg_share(running, enabled)).text,
				  running ? ", and its weights are scaled up to match" : "");
	else
		fg_profile_withdraw_notice(profile, "multiplexed", name);
}

static void note_event(struct fg_profile *profile, const struct fg_evsel *evsel,
		       struct fg_model *model, struct strain *worst)
{
	const char *name = fg_profile_text(profile, profile->events.items[evsel->desc.event].name);
	if (evsel->desc.role == FG_ROLE_TASKS && evsel->stats.lost_noted)
		fg_profile_notice(
			profile, "task-records-lost", NULL, LESS_LOAD,
			"%s records of forks, exits, names and mappings were lost. Tasks that lived on "
			"were looked up in /proc, but some may be missing or misnamed.",
			fg_show_count(evsel->stats.lost_noted).text);
	if (evsel->stats.lost_kernel_frames)
		fg_profile_notice(
			profile, "wakers-stepped-down", name,
			"Where BPF can be used, stacks stay whole at any rate.",
			"Wakings came so fast that at times their kernel frames were left out, "
			"and with them the stacks of interrupts. Weights are right.");
	if (evsel->desc.role == FG_ROLE_SAMPLES || evsel->desc.role == FG_ROLE_SWITCH ||
	    evsel->desc.role == FG_ROLE_BPF_STACKS) {
		note_loss(profile, evsel, name);
		note_pace(profile, evsel, name, worst);
		note_probe(profile, evsel, name);
		note_counters(profile, evsel, name,
			      fg_vec_at(&model->events, evsel->desc.event)->throttles);
	}
}

static void note_cpus(struct fg_profile *profile, const struct fg_hotplug_watch *hotplug)
{
	uint64_t returns = hotplug->returns - hotplug->returns_earlier;
	if (returns)
		fg_profile_notice(profile, "cpus-returned", NULL, NULL,
				  "A CPU came online (%s). Its events were opened "
				  "then, and up to %s of what ran on it before that is missing.",
				  fg_show_weight(returns, "times").text,
				  fg_show_time(hotplug->missed_ns).text);
	if (hotplug->unwatched)
		fg_profile_notice(profile, "cpus-unwatched", NULL, "Start the recording again.",
				  "What ran on %s that came online after the start is missing.",
				  fg_show_weight(hotplug->unwatched, "CPUs").text);
}

void fg_note_progress(struct fg_profile *profile, const struct fg_drain *drain,
		      struct fg_model *model)
{
	/* An event may have several events. */
	fg_vec_each(event, &profile->events)
		event->lost = 0;
	struct strain worst = { 0 };
	fg_vec_each(evsel, &drain->evlist->all) {
		(*evsel)->stats.lost_noted =
			fg_sub_capped((*evsel)->stats.lost, (*evsel)->stats.lost_earlier);
		note_event(profile, *evsel, model, &worst);
	}
	note_cpus(profile, &drain->hotplug);
	if (drain->reader.undecodable)
		fg_profile_notice(
			profile, "records-unreadable", NULL,
			"Some kernels mislabel samples while another profiler records the "
			"same event; stop that one.",
			"%s records could not be decoded, and are left out.",
			fg_show_count(drain->reader.undecodable).text);
	if (drain->ended_full)
		fg_profile_notice(
			profile, "loss-unknown", NULL, LESS_LOAD,
			"A ring was full when it was last written to, so samples may have "
			"been lost at the end. Kernels before 6.0 do not say how many.");
	const struct fg_off_cpu *off_cpu = &model->off_cpu;
	double unknown = fg_share(off_cpu->scheduler.unknown_ns, off_cpu->scheduler.alive_ns);
	if (unknown >= 0.01)
		fg_profile_notice(
			profile, "time-unknown", "off-cpu", LESS_LOAD,
			"For %s of the threads' time, their state is not known: records were "
			"lost, or they were selected part of the way through. No graph has that time.",
			fg_show_share(unknown).text);
	else
		fg_profile_withdraw_notice(profile, "time-unknown", "off-cpu");
	if (off_cpu->scheduler.anomalies)
		fg_profile_notice(
			profile, "scheduler-anomalies", "off-cpu", NULL,
			"%s scheduler records were out of order or lacked their counterparts. "
			"Time that they leave in doubt is counted as unknown.",
			fg_show_count(off_cpu->scheduler.anomalies).text);
	if (off_cpu->scheduler.unobserved && profile->status.finished)
		fg_profile_notice(
			profile, "stacks-not-taken", "off-cpu",
			"Record for longer, or narrow the recording with --comm or -p.",
			"%s threads were still waiting at the end, and there was no time to "
			"take their stacks. They show as [no stack].",
			fg_show_count(off_cpu->scheduler.unobserved).text);
}

void fg_note_afresh(struct fg_drain *drain)
{
	drain->reader.undecodable = 0;
	drain->evlist->pacer.cpu.highest_level = 0;
	drain->pace.paused_ns = 0;
	drain->hotplug.returns_earlier = drain->hotplug.returns;
	drain->hotplug.missed_ns = 0;
	fg_vec_each(each, &drain->evlist->all) {
		struct fg_evsel *evsel = *each;
		evsel->stats.lost_earlier += evsel->stats.lost_noted;
		evsel->stats.highest_period = evsel->desc.period;
		evsel->stats.smallest_copy = evsel->desc.copy;
		evsel->stats.lost_kernel_frames = false;
	}
}

struct fg_error *fg_step_down_error(const struct fg_profile *profile)
{
	fg_vec_each(notice, &profile->notices)
		if (fg_ends_with(notice->code, "-limit") ||
		    fg_text_equal(notice->code, "probe-removed"))
			return fg_error_advise(
				fg_error_new(FG_ERROR_FAILURE,
					     "--strict forbids this: a limit was reached (%s)",
					     notice->code),
				"%s", notice->remedy);
	fg_vec_each(notice, &profile->notices)
		if (fg_ends_with(notice->code, "-stepped-down"))
			return fg_error_new(FG_ERROR_FAILURE,
					    "--strict forbids this: the stacks of %s stepped down",
					    notice->subject);
	return NULL;
}
