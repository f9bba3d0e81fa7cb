#include "outputs.h"
#include <fgtrace/base/units.h>
#include <fgtrace/collector/collector.h>
#include <fgtrace/render/summary.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* A sink that shows how the recording is going, on one line of a terminal. */
struct progress {
	struct fg_sink sink;
	const struct fg_profile *profile;
	uint64_t duration, samples;
};

/* A --filter, and how many -e came before it. */
struct late_filter {
	size_t after;
	const char *text;
};

struct recorder {
	struct fg_collector_options options;
	struct fg_words events;
	FG_VEC(struct late_filter) filters;
	bool quiet, verbose, stacks;
	struct fg_study study;
	struct fg_outputs outputs;
	struct progress progress;
	struct fg_collector *collector;
};

static struct fg_error *set_frequency(void *target, const char *value)
{
	/* As in perf: the collector lowers it to the kernel's limit. */
	*(uint64_t *)target = FG_HIGHEST_FREQUENCY;
	return fg_text_equal(value, "max") ? NULL : fg_parse_number(value, 1, UINT32_MAX, target);
}

static struct fg_error *set_period(void *target, const char *value)
{
	return fg_parse_number(value, 1, INT64_MAX, target);
}

static struct fg_error *set_call_graph(void *target, const char *value)
{
	static const char *const names[] = {
		[FG_CALL_GRAPH_AUTO] = "auto",
		[FG_CALL_GRAPH_FP] = "fp",
		[FG_CALL_GRAPH_LBR] = "lbr",
		[FG_CALL_GRAPH_DWARF] = "dwarf",
	};
	struct fg_collector_options *options = target;
	options->copy_size = 0;
	if (fg_starts_with(value, "dwarf,")) {
		uint64_t size;
		FG_TRY(fg_parse_number(strchr(value, ',') + 1, 8, FG_LARGEST_COPY, &size));
		options->copy_size = (uint32_t)(size + 7) & ~7U;
		value = "dwarf";
	}
	for (size_t i = 0; i < FG_COUNT(names); i++) {
		if (fg_text_equal(value, names[i])) {
			options->call_graph = (enum fg_call_graph)i;
			return NULL;
		}
	}
	return fg_error_new(FG_ERROR_USAGE, "'%s' is not one of auto, fp, lbr and dwarf[,BYTES]",
			    value);
}

static struct fg_error *add_filter(void *target, const char *value)
{
	struct recorder *recorder = target;
	if (!recorder->events.len)
		return fg_error_new(FG_ERROR_USAGE, "it must follow the -e of a tracepoint");
	if (!value[strspn(value, " ")])
		return fg_error_new(FG_ERROR_USAGE, "the value is empty");
	fg_vec_push(&recorder->filters, (struct late_filter){ recorder->events.len, value });
	return NULL;
}

#define AT(member) offsetof(struct recorder, member)

static const struct fg_flag what_flags[] = {
	{ 'e', "event", "EVENT[,...]",
	  "what to record; default cpu-clock,off-cpu; see 'fgtrace list'", fg_flag_words,
	  AT(events) },
	{ 0, "filter", "EXPR",
	  "after a tracepoint: keep its events with fields such as 'bytes > 4096'", add_filter },
	{ 'd', "duration", "TIME", "how long, as in 10, 1.5s, 500ms or 2m; default until Ctrl-C",
	  fg_flag_duration, AT(options.duration) },
	{ 'a', "all-cpus", NULL, "all tasks on all CPUs; implied when there is no COMMAND",
	  fg_flag_true, AT(options.all_tasks) },
	{ 0 },
};

static const struct fg_flag how_flags[] = {
	{ 'F', "freq", "HZ", "samples a second of clock and hardware events; default 99",
	  set_frequency, AT(options.frequency) },
	{ 'c', "count", "PERIOD", "sample every PERIOD events; by default it follows their rate",
	  set_period, AT(options.period) },
	{ 'g', NULL, NULL, "accepted, as stacks are always taken", fg_flag_true, AT(stacks) },
	{ 0, "call-graph", "MODE", "auto (default), fp, lbr or dwarf[,BYTES]", set_call_graph,
	  AT(options) },
	{ 0, "idle", NULL, "keep the idle task and idle kernel threads", fg_flag_true,
	  AT(options.idle) },
	{ 0, "strict", NULL, "make any substitution, skipped event or step-down an error",
	  fg_flag_true, AT(options.strict) },
	{ 0, "no-bpf", NULL, "use no BPF", fg_flag_true, AT(options.no_bpf) },
	{ 'q', "quiet", NULL, "print no progress or summary", fg_flag_true, AT(quiet) },
	{ 'v', "verbose", NULL, "print each perf_event_attr and fallback", fg_flag_true,
	  AT(verbose) },
	{ 0 },
};

static void count_record(struct fg_sink *sink, struct fg_record record)
{
	fg_container_of(sink, struct progress, sink)->samples +=
		record.kind != FG_RECORD_THREAD_TIMES;
}

static struct fg_error *show_progress(struct fg_sink *sink)
{
	const struct progress *progress = fg_container_of(sink, struct progress, sink);
	const struct fg_profile *profile = progress->profile;
	fputs("\r\033[K", stderr);
	if (profile->status.finished)
		return NULL;
	uint64_t lost = 0;
	fg_vec_each(event, &profile->events)
		lost += event->lost;
	fprintf(stderr, "Recording: %.1f s", (double)fg_profile_window(profile) / FG_SECOND);
	if (progress->duration)
		fprintf(stderr, " of %s", fg_show_time(progress->duration).text);
	fprintf(stderr, ", %s", fg_show_weight(progress->samples, "samples").text);
	if (lost)
		fprintf(stderr, ", %s lost", fg_show_count(lost).text);
	fputs(". Ctrl-C ends it.\r", stderr);
	return NULL;
}

static void name_default_directory(struct fg_outputs *outputs)
{
	char name[64];
	time_t now = time(NULL);
	strftime(name, sizeof(name), "fgtrace-%Y%m%d-%H%M%S", localtime(&now));
	char *path = fg_strdup(name);
	for (unsigned number = 2; access(path, F_OK) == 0; number++) {
		free(path);
		path = fg_format("%s-%u", name, number);
	}
	fg_vec_push(&outputs->paths, path);
}

static struct fg_error *parse_events(struct recorder *recorder)
{
	struct fg_collector_options *options = &recorder->options;
	options->events.sys = options->host->sys;
	if (!recorder->events.len)
		fg_words_add(&recorder->events, "cpu-clock,off-cpu");
	for (size_t i = 0; i < recorder->events.len; i++) {
		FG_TRY(fg_event_specs_parse(&options->events, recorder->events.items[i],
					    options->tracefs));
		fg_vec_each(filter, &recorder->filters)
			if (filter->after == i + 1)
				FG_TRY(fg_error_within(
					fg_event_specs_filter(&options->events, filter->text),
					"--filter"));
	}
	return NULL;
}

static struct fg_error *parse(struct recorder *recorder, const struct fg_invocation *invocation,
			      bool *helped)
{
	struct fg_collector_options *options = &recorder->options;
	const struct fg_flag_group groups[] = {
		{ what_flags, recorder },
		{ fg_task_flags, &options->filter },
		{ fg_output_flags, &recorder->outputs },
		{ how_flags, recorder },
	};
	struct fg_operands operands;
	FG_TRY(fg_flags_parse(invocation, groups, FG_COUNT(groups), true, &operands));
	*helped = operands.helped;
	if (operands.helped)
		return NULL;
	if (operands.count && !operands.after_dashes && !invocation->named)
		return fg_error_advise(
			fg_error_new(FG_ERROR_USAGE, "'%s' is not an option", operands.words[0]),
			"to run it as a command, put -- before it");
	if (operands.after_dashes && !operands.count)
		return fg_error_new(FG_ERROR_USAGE, "there is no command after --");
	options->command = operands.count ? operands.words : NULL;
	options->verbose = recorder->verbose ? stderr : NULL;
	options->output_is_taken = fg_outputs_use_stdout(&recorder->outputs);

	if (!recorder->outputs.paths.len)
		name_default_directory(&recorder->outputs);
	FG_TRY(fg_outputs_plan(&recorder->outputs));
	return parse_events(recorder);
}

static void print_files(const struct fg_words *paths)
{
	if (paths->len)
		fputs("\nWrote:\n", stderr);
	fg_vec_each(path, paths) {
		FG_AUTO_FREE char *safe = fg_printable(*path);
		fprintf(stderr, "  %s\n", safe);
	}
}

static struct fg_error *record(struct recorder *recorder, struct fg_collector_outcome *outcome)
{
	struct fg_study *study = &recorder->study;
	fg_study_connect(study, !recorder->quiet);
	FG_TRY(fg_outputs_prepare(&recorder->outputs, study));
	FG_TRY(fg_collector_create(&recorder->options, &study->profile, &recorder->collector));
	FG_TRY(fg_outputs_check(&recorder->outputs, study));
	/*
	 * A closed pipe or a limit on file size is then an error, which the other outputs survive.
	 */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	recorder->progress = (struct progress){ { count_record, show_progress },
						&study->profile,
						recorder->options.duration };
	if (!recorder->quiet && isatty(STDERR_FILENO))
		fg_tee_add(&study->tee, &recorder->progress.sink);

	FG_TRY(fg_collector_start(recorder->collector, outcome));
	FG_TRY(fg_outputs_publish(&recorder->outputs));
	struct fg_error *error = fg_collector_run(recorder->collector, &study->tee.sink, outcome);
	if (error)
		fg_profile_notice(&study->profile, "recording-cut", NULL,
				  "Choose a place with more room with -o.",
				  "The recording ended early, since writing it failed.");
	error = fg_error_first(error, fg_outputs_finish(&recorder->outputs, study));
	if (recorder->quiet) {
		fg_notices_print(stderr, &study->profile);
	} else {
		error = fg_error_first(error, fg_study_summarise(study, stderr, FG_SUMMARY_BRIEF));
		print_files(&recorder->outputs.written);
	}
	error = fg_error_first(error, outcome->strict_error);
	outcome->command_ended &= !error;
	return error;
}

static void recorder_deinit(struct recorder *recorder)
{
	fg_collector_destroy(recorder->collector);
	fg_outputs_deinit(&recorder->outputs);
	fg_study_deinit(&recorder->study);
	fg_words_deinit(&recorder->events);
	fg_vec_deinit(&recorder->filters);
	fg_event_specs_deinit(&recorder->options.events);
	fg_task_filter_deinit(&recorder->options.filter);
	fg_tracefs_destroy(recorder->options.tracefs);
}

struct fg_error *fg_run_record(struct fg_invocation *invocation)
{
	FG_AUTO(recorder_deinit)
	struct recorder recorder = {
		.options = { invocation->host, fg_tracefs_create(invocation->host->tracefs),
			     .command_line = invocation->line },
	};
	fg_study_init(&recorder.study);
	bool helped = false;
	FG_TRY(parse(&recorder, invocation, &helped));
	if (helped)
		return NULL;
	struct fg_collector_outcome outcome = { 0 };
	struct fg_error *error = record(&recorder, &outcome);
	invocation->status = outcome.command_ended ? outcome.command_status : 0;
	return error;
}
