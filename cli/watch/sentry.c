#include "sentry.h"
#include "segmenter.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <signal.h>

static sigset_t user_signal(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	return signals;
}

void fg_sentry_take_signal(void)
{
	sigset_t signals = user_signal();
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* If this were ignored, the status of an episode's commands would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
}

static void put(struct fg_sink *sink, struct fg_record record)
{
	struct fg_sentry *sentry = fg_container_of(sink, struct fg_sentry, sink);
	if (record.kind == FG_RECORD_SAMPLE && record.sample->event == sentry->clock &&
	    fg_profile_thread_of(sentry->profile, record.sample->task)->tid)
		sentry->cpu_ns += record.sample->weight / sentry->cpus;
}

/* Takes the sentence. */
static void save(struct fg_sentry *sentry, const char *cause, char *sentence, uint64_t from,
		 uint64_t to)
{
	fg_watch_say("%s", sentence);
	fg_episodes_add(&sentry->episodes,
			(struct fg_episode){ cause, sentence, fg_wall_time(sentry->profile, from),
					     fg_wall_time(sentry->profile, to) });
}

static void end_episode(struct fg_sentry *sentry)
{
	const struct fg_trigger *trigger = fg_steal(sentry->fired);
	char *sentence = fg_format(
		"%s reached %s over %s, and the trigger is at %s.%s", trigger->kind->words,
		fg_show_share(trigger->peak < 1 ? trigger->peak : 1).text,
		fg_show_time(trigger->window).text, fg_show_share(trigger->limit).text,
		trigger->high ? " It was still high at the end." : "");
	save(sentry, trigger->kind->name, sentence, sentry->fired_from, trigger->until);
	sentry->quiet_until = fg_add_capped(sentry->profile->status.end, sentry->cooldown);
}

static void read_triggers(struct fg_sentry *sentry, uint64_t now)
{
	fg_vec_each(trigger, &sentry->triggers) {
		struct fg_trigger_point point = { now, sentry->cpu_ns };
		FG_AUTO_ERROR struct fg_error *error =
			trigger->kind->pressure ? fg_trigger_read_pressure(
							  trigger->kind, sentry->proc, &point.total)
						: NULL;
		if (!error)
			fg_trigger_advance(trigger, point);
	}
}

/* One that rises in the cool-down fires when that is over, if it is high still. */
static void answer_triggers(struct fg_sentry *sentry, uint64_t now)
{
	if (sentry->fired && (!sentry->fired->high || now - sentry->fired_from >= sentry->longest))
		end_episode(sentry);
	fg_vec_each(trigger, &sentry->triggers) {
		if (!trigger->high || trigger->answered || now < sentry->quiet_until)
			continue;
		trigger->answered = true;
		if (sentry->fired)
			continue;
		sentry->fired = trigger;
		sentry->fired_from = fg_max(trigger->from, trigger->points.items->time);
	}
}

static struct fg_error *flush(struct fg_sink *sink)
{
	struct fg_sentry *sentry = fg_container_of(sink, struct fg_sentry, sink);
	uint64_t now = sentry->profile->status.end;
	sentry->began = sentry->began ?: now;
	if (!fg_profile_window(sentry->profile) && now > sentry->began)
		return NULL;
	read_triggers(sentry, now);
	answer_triggers(sentry, now);
	sigset_t signals = user_signal();
	if (now > sentry->began && sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) == SIGUSR1)
		save(sentry, "signal", fg_strdup("SIGUSR1 asked for a report."),
		     fg_max(fg_sub_capped(now, sentry->longest), sentry->began), now);
	fg_episodes_advance(&sentry->episodes, false);
	return NULL;
}

static size_t find_clock(const struct fg_profile *profile)
{
	fg_vec_each(event, &profile->events)
		if (fg_starts_with(fg_profile_text(profile, event->name), "cpu-clock"))
			return (size_t)(event - profile->events.items);
	return SIZE_MAX;
}

struct fg_error *fg_sentry_start(struct fg_sentry *sentry, const struct fg_profile *profile,
				 const char *proc, uint64_t cpus)
{
	sentry->sink = (struct fg_sink){ put, flush };
	sentry->profile = profile;
	sentry->proc = proc;
	sentry->cpus = fg_max(cpus, 1);
	sentry->clock = find_clock(profile);
	fg_vec_each(trigger, &sentry->triggers) {
		uint64_t total;
		if (trigger->kind->pressure)
			FG_TRY(fg_trigger_read_pressure(trigger->kind, proc, &total));
		else if (sentry->clock == SIZE_MAX)
			return fg_error_new(FG_ERROR_USAGE, "--trigger cpu needs -e cpu-clock");
	}
	return NULL;
}

void fg_sentry_finish(struct fg_sentry *sentry)
{
	if (sentry->fired)
		end_episode(sentry);
}

void fg_sentry_deinit(struct fg_sentry *sentry)
{
	fg_episodes_deinit(&sentry->episodes);
	fg_triggers_deinit(&sentry->triggers);
}
