#include "study.h"
#include <fgtrace/events/spec.h>
#include <fgtrace/profile/formats.h>
#include <fgtrace/render/summary.h>
#include <unistd.h>

static struct fg_error *add_events(void *target, const char *value)
{
	for (;; value++) {
		size_t size = fg_event_text_length(value);
		fg_vec_push((struct fg_words *)target, fg_strndup(value, size));
		value += size;
		if (!*value)
			break;
	}
	return fg_words_contain(target, "")
		       ? fg_error_new(FG_ERROR_USAGE, "an event's name is missing")
		       : NULL;
}

static struct fg_error *set_grouping(void *view, const char *value)
{
	return fg_view_set_grouping(view, value);
}

static struct fg_error *add_states(void *view, const char *value)
{
	return fg_view_add_states(view, value);
}

static struct fg_error *set_weight(void *count_samples, const char *value)
{
	if (!fg_text_equal(value, "samples"))
		return fg_error_new(FG_ERROR_USAGE, "'%s' is not 'samples'", value);
	return fg_flag_true(count_samples, value);
}

#define STUDY(member) offsetof(struct fg_study, member)

const struct fg_flag fg_view_flags[] = {
	{ 'e', "event", "EVENT[,...]",
	  "an event, or off-cpu, runq, wakeup, off-wake, preemptors or wall", add_events,
	  STUDY(view.events) },
	{ 0, "event-filter", "EVENT", NULL, add_events, STUDY(view.events) },
	{ 0, "by", "WHAT", "root frames: process, thread, pid, tid, cgroup, cpu, host or none",
	  set_grouping, STUDY(view) },
	{ 0, "weight", "samples", "count samples, not their weight", set_weight,
	  STUDY(view.count_samples) },
	{ 0, "inline", NULL, "show inlined functions, where debug information can be found",
	  fg_flag_true, STUDY(view.inlines) },
	{ 0, "debug-dir", "DIR", "name unnamed frames from the debug files there, by build id",
	  fg_flag_words, STUDY(naming.debug_dirs) },
	{ 0, "state", "LIST", "only waits that are sleeping, uninterruptible, stopped or runnable",
	  add_states, STUDY(view) },
	{ 0, "min-wait", "TIME", "only waits at least this long", fg_flag_duration,
	  STUDY(view.min_wait) },
	{ 0, "max-wait", "TIME", "only waits at most this long", fg_flag_duration,
	  STUDY(view.max_wait) },
	{ 0 },
};

void fg_study_init(struct fg_study *study)
{
	*study = (struct fg_study){ 0 };
	fg_profile_init(&study->profile);
	fg_tee_init(&study->tee);
	fg_selector_init(&study->selector, &study->view, &study->profile, &study->tee.sink);
}

void fg_study_deinit(struct fg_study *study)
{
	if (study->waits)
		fg_wait_analysis_destroy(study->waits);
	fg_tally_destroy(study->tally);
	fg_tee_deinit(&study->tee);
	fg_selector_deinit(&study->selector);
	fg_words_deinit(&study->naming.debug_dirs);
	fg_view_deinit(&study->view);
	fg_profile_deinit(&study->profile);
}

void fg_study_connect(struct fg_study *study, bool for_summary)
{
	study->tally = fg_tally_create(&study->profile, &study->view);
	fg_tee_add(&study->tee, fg_tally_sink(study->tally));
	if (for_summary) {
		study->waits = fg_wait_analysis_create(&study->profile);
		fg_tee_add(&study->tee, fg_wait_analysis_sink(study->waits));
	}
}

struct fg_error *fg_study_parse(struct fg_study *study, const struct fg_invocation *invocation,
				struct fg_flag_group own, const char **input)
{
	const struct fg_flag_group groups[] = { own,
						{ fg_view_flags, study },
						{ fg_task_flags, &study->view.tasks } };
	struct fg_operands operands;
	*input = NULL;
	FG_TRY(fg_flags_parse(invocation, groups, FG_COUNT(groups), false, &operands));
	if (operands.helped)
		return NULL;
	if (operands.count > 1)
		return fg_error_new(FG_ERROR_USAGE, "%s takes one input, and '%s' is a second",
				    invocation->command->name, operands.words[1]);
	if (!operands.count && isatty(STDIN_FILENO))
		return fg_error_advise(fg_error_new(FG_ERROR_USAGE, "there is no input"),
				       "name a recording, or the directory that holds one");
	if (study->view.max_wait && study->view.min_wait > study->view.max_wait)
		return fg_error_new(FG_ERROR_USAGE, "--min-wait is above --max-wait");
	*input = operands.count ? operands.words[0] : "-";
	return NULL;
}

struct fg_error *fg_study_read(struct fg_study *study, const char *input)
{
	FG_TRY(fg_read_input(input, &study->profile, &study->selector.sink));
	study->naming.inlines = study->view.inlines;
	if (!study->naming.inlines && !study->naming.debug_dirs.len)
		return NULL;
	FG_TRY(fg_symbols_name_later(&study->profile, &study->naming));
	/* A recording that is being written takes the new names too. */
	return fg_sink_flush(&study->tee.sink);
}

struct fg_error *fg_study_summarise(struct fg_study *study, FILE *out, enum fg_summary_form form)
{
	const struct fg_profile *profile = &study->profile;
	FG_AUTO_WORDS struct fg_words names = { 0 };
	if (form == FG_SUMMARY_JSON && !study->view.events.len)
		fg_vec_each(event, &profile->events)
			fg_words_add(&names, event->waits ? "off-cpu"
							  : fg_profile_text(profile, event->name));
	else
		FG_TRY(fg_tally_chosen(study->tally, &names));
	FG_AUTO_FREE struct fg_graph *graphs = fg_alloc(names.len, sizeof(*graphs));
	for (size_t i = 0; i < names.len; i++)
		fg_tally_graph(study->tally, names.items[i], &graphs[i]);
	FG_AUTO_VEC struct fg_ids tasks = { 0 };
	for (uint32_t task = 1; task < profile->tasks.len; task++)
		if (profile->tasks.items[task].selected &&
		    fg_selector_wants_task(&study->selector, task))
			fg_vec_push(&tasks, task);

	fg_wait_analysis_finish(study->waits);
	struct fg_summary summary = {
		profile,
		graphs,
		names.len,
		study->waits,
		&tasks,
		form == FG_SUMMARY_BRIEF,
		fg_may_use_bold(fileno(out)),
	};
	(form == FG_SUMMARY_JSON ? fg_summary_json : fg_summary_print)(out, &summary);
	for (size_t i = 0; i < names.len; i++)
		fg_graph_deinit(&graphs[i]);
	return NULL;
}
