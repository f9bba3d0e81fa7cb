#include "plan.h"
#include "perf/attr.h"
#include "perf/rate.h"
#include <ctype.h>
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/units.h>
#include <inttypes.h>

/* The kernel's timer fires no more often than this, whatever the period. */
#define SHORTEST_CLOCK_PERIOD (10 * FG_US)

static char *as_sentence(const char *clause)
{
	char *sentence = fg_format("%s%s", clause, fg_ends_with(clause, ".") ? "" : ".");
	sentence[0] = (char)toupper((uint8_t)sentence[0]);
	for (char *at = sentence; (at = strchr(at, '\n'));)
		*at = ' ';
	return sentence;
}

struct fg_error *fg_plan_concede(struct fg_plan *plan, const char *code, const char *subject,
				 const char *remedy, const char *format, ...)
{
	FG_AUTO_BUFFER struct fg_buffer text = { 0 };
	va_list args;
	va_start(args, format);
	fg_buffer_vprintf(&text, format, args);
	va_end(args);
	if (plan->options->strict) {
		struct fg_error *error = fg_error_new(FG_ERROR_FAILURE, "--strict forbids this: %s",
						      fg_buffer_text(&text));
		return remedy ? fg_error_advise(error, "%s", remedy) : error;
	}
	FG_AUTO_FREE char *advice = remedy ? as_sentence(remedy) : NULL;
	/* It may begin with an event's name, which keeps its case. */
	fg_profile_notice(plan->profile, code, subject, advice, "%s.", fg_buffer_text(&text));
	return NULL;
}

void fg_plan_stacks(const struct fg_plan *plan, struct fg_stream *stream, uint64_t rate)
{
	const struct fg_collector_options *options = plan->options;
	const struct fg_arch *arch = fg_arch_native();
	stream->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	stream->fixed_copy = true;
	if (options->call_graph == FG_CALL_GRAPH_FP || !arch)
		return;
	stream->attr.sample_type |= PERF_SAMPLE_REGS_USER;
	stream->attr.sample_regs_user = arch->sample_mask;
	stream->fixed_copy = options->call_graph == FG_CALL_GRAPH_DWARF;
	stream->copy =
		options->copy_size ?: fg_rate_first_copy(fg_streams_ring_size(plan->streams), rate);
}

void fg_plan_feed(struct fg_stream *stream, struct fg_feeder *feeder)
{
	stream->feeder = feeder;
	stream->attr.type = PERF_TYPE_SOFTWARE;
	stream->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	stream->attr.sample_period = 1;
	stream->attr.sample_type |= PERF_SAMPLE_RAW;
	stream->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
}

static size_t count_specs(const struct fg_plan *plan, bool (*test)(const struct fg_event_spec *))
{
	size_t count = 0;
	fg_vec_each(spec, &plan->options->events)
		count += test(spec);
	return count;
}

static bool is_view(const struct fg_event_spec *spec)
{
	return spec->type.class == FG_EVENT_SCHEDULER;
}

static bool is_wall(const struct fg_event_spec *spec)
{
	return is_view(spec) && spec->type.config == FG_VIEW_WALL;
}

static bool is_timed(const struct fg_event_spec *spec)
{
	return fg_event_has_frequency(spec->type.class) || is_wall(spec);
}

static bool is_counted(const struct fg_event_spec *spec)
{
	return !is_view(spec) && !is_timed(spec);
}

static bool is_tracepoint(const struct fg_event_spec *spec)
{
	return spec->type.class == FG_EVENT_TRACEPOINT;
}

static bool is_plain_clock(const struct fg_event_spec *spec)
{
	return fg_text_equal(spec->name, "cpu-clock");
}

/* In "-e cpu-clock,page-faults -c 1", the period is plainly not meant for the clock. */
static uint64_t period_of(const struct fg_plan *plan, const struct fg_event_spec *spec)
{
	const struct fg_collector_options *options = plan->options;
	if (spec->period || spec->frequency)
		return spec->period;
	bool takes_flag =
		is_counted(spec) || (!options->frequency && !count_specs(plan, is_counted));
	return takes_flag ? options->period : 0;
}

static uint64_t frequency_of(const struct fg_plan *plan, const struct fg_event_spec *spec)
{
	return spec->frequency ?: plan->options->frequency ?: FG_DEFAULT_FREQUENCY;
}

static struct fg_error *pace_by_frequency(struct fg_plan *plan, const struct fg_event_spec *spec,
					  struct fg_stream *stream)
{
	uint64_t wanted = frequency_of(plan, spec);
	uint64_t most = (uint64_t)fg_read_number(
		100000, "%s/sys/kernel/perf_event_max_sample_rate", plan->access->host->proc);
	stream->pacing = FG_PACE_FREQUENCY;
	stream->attr.freq = 1;
	stream->attr.sample_freq = fg_min(wanted, most);
	stream->attr.sample_type |= PERF_SAMPLE_PERIOD;
	if (wanted <= most || wanted == FG_HIGHEST_FREQUENCY)
		return NULL;
	return fg_plan_concede(plan, "frequency-lowered", stream->name,
			       "the limit is the sysctl kernel.perf_event_max_sample_rate",
			       "%s is sampled at %" PRIu64
			       " Hz, the kernel's limit, and not at %" PRIu64,
			       stream->name, most, wanted);
}

/* With a fixed period, PERF_SAMPLE_PERIOD would make software events sample every time. */
static struct fg_error *pace(struct fg_plan *plan, const struct fg_event_spec *spec,
			     struct fg_stream *stream)
{
	uint64_t period = period_of(plan, spec);
	if (!period && !is_counted(spec))
		return pace_by_frequency(plan, spec, stream);
	stream->pacing = period ? FG_PACE_FIXED : FG_PACE_ADAPTIVE;
	bool too_short = spec->type.class == FG_EVENT_CLOCK && period < SHORTEST_CLOCK_PERIOD;
	stream->period = stream->attr.sample_period = too_short ? SHORTEST_CLOCK_PERIOD : period ?: 1;
	stream->makes_up_loss = is_counted(spec) && period <= 1;
	if (is_counted(spec))
		stream->attr.sample_type |= PERF_SAMPLE_READ;
	if (!too_short)
		return NULL;
	return fg_plan_concede(plan, "frequency-lowered", stream->name,
			       "a clock's period is in nanoseconds; -F gives a frequency",
			       "%s is sampled every %s, the kernel's limit, and not every %s",
			       stream->name, fg_show_time(stream->period).text,
			       fg_show_time(period).text);
}

static void filter_in_kernel(struct fg_plan *plan, const struct fg_event_spec *spec,
			     struct fg_stream *stream)
{
	struct fg_bpf *bpf = plan->model->bpf;
	if (!bpf || !fg_task_filter_names_tasks(plan->model->tasks.filter))
		return;
	if (!is_tracepoint(spec)) {
		stream->program = fg_bpf_filter(bpf);
		return;
	}
	struct fg_feeder *feeder = fg_bpf_filter_tracepoint(bpf, spec->type.config, stream->period);
	if (feeder)
		fg_plan_feed(stream, feeder);
}

/* Before Linux 6.15, a CPU's event has the LBR wiped at each switch, but a task's keeps it. */
static int open_with_lbr(struct fg_plan *plan, struct fg_stream stream)
{
	fg_attr_use_lbr(&stream.attr);
	stream.fixed_copy = true;
	stream.per_task = plan->model->tasks.command_pid;
	stream.program = stream.per_task ? 0 : stream.program;
	int failure = fg_streams_add(plan->streams, &stream, &plan->options->filter.cpus);
	/* A core type may lack only the LBR; all of them are then better served by auto. */
	if (!failure && (*fg_vec_last(&plan->streams->all))->refused_cpus) {
		fg_streams_truncate(plan->streams, plan->streams->all.len - 1);
		return EOPNOTSUPP;
	}
	if (!failure && !stream.per_task && plan->access->system_wide)
		fg_profile_notice(
			plan->profile, "lbr-short", stream.name,
			"'fgtrace --call-graph lbr -- COMMAND' keeps them; so does --call-graph auto.",
			"Kernels before 6.15 clear the LBR at every context switch when whole "
			"CPUs are recorded, which shortens the stacks of %s.",
			stream.name);
	return failure;
}

static struct fg_error *lbr_falls_back(struct fg_plan *plan, const char *name, const char *why)
{
	return fg_plan_concede(plan, "lbr-fallback", name,
			       "LBR call stacks need a hardware event on an Intel processor, "
			       "Haswell or later",
			       "%s has stacks by --call-graph auto and not by LBR, since %s", name,
			       why);
}

/* *refusal is why the event cannot be had; the result is an error that ends everything. */
static struct fg_error *open_sampled(struct fg_plan *plan, const struct fg_event_spec *spec,
				     const char *name, struct fg_error **refusal)
{
	const struct fg_collector_options *options = plan->options;
	*refusal = fg_access_check_event(plan->access, spec);
	if (*refusal)
		return NULL;
	enum fg_event_class class = spec->type.class;
	struct fg_stream stream = { name, FG_ROLE_SAMPLES, (uint32_t)plan->profile->events.len };
	stream.attr =
		fg_attr_plain(plan->access->features, fg_event_perf_type(class), spec->type.config);
	stream.attr.exclude_idle = class == FG_EVENT_CLOCK && !options->idle;
	if (fg_event_needs_pmu(class)) {
		stream.attr.exclude_guest = 1;
		stream.attr.sample_type |= PERF_SAMPLE_READ;
		stream.attr.read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	}
	FG_TRY(pace(plan, spec, &stream));
	filter_in_kernel(plan, spec, &stream);
	bool wants_lbr = options->call_graph == FG_CALL_GRAPH_LBR;
	if (wants_lbr && fg_event_needs_pmu(class) && open_with_lbr(plan, stream) == 0)
		return NULL;

	fg_plan_stacks(plan, &stream,
		       stream.attr.freq ? stream.attr.sample_freq * count_specs(plan, is_timed)
					: 0);
	int failure = fg_streams_add(plan->streams, &stream, &options->filter.cpus);
	if (failure == EMFILE || failure == ENFILE)
		return fg_access_explain_failure(plan->access, failure);
	if (failure) {
		fg_profile_withdraw_notice(plan->profile, "frequency-lowered", name);
		*refusal = fg_access_explain_event(plan->access, spec, failure);
		return NULL;
	}
	uint32_t refused_cpus = (*fg_vec_last(&plan->streams->all))->refused_cpus;
	if (refused_cpus)
		FG_TRY(fg_plan_concede(
			plan, "cores-uncovered", name,
			"pin the workload to the other cores with taskset",
			"%s is missing on %u CPUs, whose type of core cannot count it", name,
			refused_cpus));
	if (!wants_lbr)
		return NULL;
	return lbr_falls_back(plan, name,
			      fg_event_needs_pmu(class) ? "this processor refused it"
							: "it is not a hardware event");
}

static bool has_event(const struct fg_profile *profile, const char *name)
{
	fg_vec_each(event, &profile->events)
		if (fg_text_equal(fg_profile_text(profile, event->name), name))
			return true;
	return false;
}

static const char *unique_name(struct fg_profile *profile, const char *wanted)
{
	FG_AUTO_FREE char *name = fg_strdup(wanted);
	for (unsigned number = 2; has_event(profile, name); number++) {
		free(name);
		name = fg_format("%s-%u", wanted, number);
	}
	return fg_profile_text(profile, fg_profile_intern(profile, name));
}

static void add_event(struct fg_profile *profile, const struct fg_event_type *type,
		      const char *name, const char *requested)
{
	struct fg_event event = { .waits = type->class == FG_EVENT_SCHEDULER };
	event.name = fg_profile_intern(profile, name);
	event.requested = fg_profile_intern(profile, requested);
	event.unit = fg_profile_intern(profile, type->unit);
	event.palette = fg_profile_intern(profile, type->palette);
	event.meaning = fg_profile_intern(profile, type->meaning);
	fg_vec_push(&profile->events, event);
}

struct progress {
	struct fg_words graphs;
	struct fg_words refused; /* for the same reason as the first */
	struct fg_error *first_refusal;
	const struct fg_event_spec *first_refused;
	struct fg_error *scheduler_refusal;
};

static void progress_deinit(struct progress *progress)
{
	fg_words_deinit(&progress->graphs);
	fg_words_deinit(&progress->refused);
	fg_error_destroy(progress->first_refusal);
	fg_error_destroy(progress->scheduler_refusal);
}

static struct fg_error *add_sampled(struct fg_plan *plan, const struct fg_event_spec *spec,
				    struct progress *progress, struct fg_error **refusal)
{
	const char *name = unique_name(plan->profile, spec->name);
	FG_TRY(open_sampled(plan, spec, name, refusal));
	if (!*refusal) {
		add_event(plan->profile, &spec->type, name, spec->requested);
		fg_words_add(&progress->graphs, name);
	}
	return NULL;
}

/* Records cpu-clock for another's sake, unless it is recorded anyway. */
static struct fg_error *add_clock(struct fg_plan *plan, const struct fg_event_spec *other,
				  struct progress *progress)
{
	const struct fg_event_type *type = fg_catalogue_find("cpu-clock");
	if (has_event(plan->profile, type->name) || count_specs(plan, is_plain_clock)) {
		fg_words_add(&progress->graphs, type->name);
		return NULL;
	}
	struct fg_event_spec clock = { *type, is_view(other) ? "cpu-clock" : other->requested,
				       "cpu-clock", .period = other->period,
				       .frequency = other->frequency };
	FG_AUTO_ERROR struct fg_error *refusal = NULL;
	return add_sampled(plan, &clock, progress, &refusal) ?: fg_steal(refusal);
}

static struct fg_error *add_view(struct fg_plan *plan, const struct fg_event_spec *spec,
				 struct progress *progress, struct fg_error **refusal)
{
	if (!plan->model->has_off_cpu && !progress->scheduler_refusal) {
		progress->scheduler_refusal = fg_plan_scheduler(plan, spec);
		const struct fg_event_type *type = fg_catalogue_view(FG_VIEW_OFF_CPU);
		if (!progress->scheduler_refusal)
			add_event(plan->profile, type, type->name, spec->requested);
		if (!progress->scheduler_refusal && plan->options->call_graph == FG_CALL_GRAPH_LBR)
			FG_TRY(lbr_falls_back(plan, type->name, "it is not a hardware event"));
	}
	if (progress->scheduler_refusal) {
		*refusal = fg_error_copy(progress->scheduler_refusal);
		return NULL;
	}
	fg_words_add(&progress->graphs, spec->name);
	return is_wall(spec) ? add_clock(plan, spec, progress) : NULL;
}

static struct fg_error *add_spec(struct fg_plan *plan, const struct fg_event_spec *spec,
				 struct progress *progress)
{
	FG_AUTO_ERROR struct fg_error *refusal = NULL;
	FG_TRY((is_view(spec) ? add_view : add_sampled)(plan, spec, progress, &refusal));
	if (!refusal)
		return NULL;
	if (spec->type.class == FG_EVENT_HARDWARE &&
	    spec->type.config == PERF_COUNT_HW_CPU_CYCLES) {
		FG_TRY(fg_plan_concede(plan, "event-substituted", "cpu-clock",
				       "it shows the same code, by time on the CPU, but cannot "
				       "see where interrupts are off",
				       "cpu-clock stands in for cycles, since %s",
				       refusal->message));
		return add_clock(plan, spec, progress);
	}
	if (!progress->first_refusal) {
		progress->first_refusal = fg_error_copy(refusal);
		progress->first_refused = spec;
	}
	if (fg_text_equal(refusal->message, progress->first_refusal->message))
		fg_words_add(&progress->refused, spec->name);
	if (plan->options->strict)
		return fg_error_within(fg_steal(refusal), "cannot record %s", spec->name);
	return fg_plan_concede(plan, "event-skipped", spec->name, refusal->remedy,
			       "%s was not recorded, since %s", spec->name, refusal->message);
}

/* The recording that was asked for, with other events. */
static void suggest_command(const struct fg_plan *plan, const char *events, struct fg_buffer *out)
{
	const struct fg_collector_options *options = plan->options;
	FG_AUTO_FREE char *filter = fg_task_filter_describe(&options->filter);
	fg_buffer_printf(out, "fgtrace%s -e %s%s%s", options->all_tasks ? " -a" : "", events,
			 *filter ? " " : "", filter);
	if (options->duration)
		fg_buffer_printf(out, " -d %g", (double)options->duration / FG_SECOND);
	for (char *const *word = options->command; word && *word; word++) {
		fg_buffer_add_text(out, word == options->command ? " -- " : " ");
		fg_add_shell_word(out, *word);
	}
}

static struct fg_error *nothing_to_record(const struct fg_plan *plan, struct progress *progress)
{
	struct fg_error *error = fg_steal(progress->first_refusal);
	const char *nearest = progress->first_refused->type.nearest ?: "cpu-clock";
	FG_AUTO_FREE char *refused = fg_words_join(&progress->refused, ", ");
	if (fg_words_contain(&progress->refused, "cpu-clock"))
		return fg_error_within(error, "cannot record %s", refused);
	FG_AUTO_WORDS struct fg_words names = { 0 };
	fg_words_split(&names, nearest, ',');
	FG_AUTO_BUFFER struct fg_buffer advice = { 0 };
	fg_buffer_printf(&advice, "%s.\n\nThe nearest events that work here:\n",
			 error->remedy ?: "");
	fg_vec_each(name, &names)
		fg_buffer_printf(&advice, "  %-12s %s\n", *name, fg_catalogue_find(*name)->meaning);
	if (fg_text_equal(progress->first_refused->type.palette, "magenta"))
		fg_buffer_add_text(&advice,
				   "Neither counts misses, but code that waits for memory is "
				   "wide in cpu-clock.\n");
	fg_buffer_add_text(&advice, "\n  ");
	suggest_command(plan, nearest, &advice);
	fg_error_advise(error, "%s", fg_buffer_text(&advice) + (error->remedy ? 0 : 3));
	return fg_error_within(error, "cannot record %s", refused);
}

static struct fg_error *open_rings(struct fg_plan *plan)
{
	const struct fg_collector_options *options = plan->options;
	uint64_t sample_size = options->call_graph == FG_CALL_GRAPH_FP ? 1024 : FG_LARGEST_COPY;
	uint64_t bytes_per_second = 0;
	bool bursts = false;
	fg_vec_each(spec, &options->events) {
		bytes_per_second += frequency_of(plan, spec) * sample_size;
		bursts |= !fg_event_has_frequency(spec->type.class) || period_of(plan, spec);
	}
	return fg_streams_open_rings(
		plan->streams, fg_rate_ring_size(plan->access->cpus.len, bytes_per_second, bursts));
}

static void load_bpf(struct fg_plan *plan)
{
	const struct fg_collector_options *options = plan->options;
	const struct fg_task_filter *filter = plan->model->tasks.filter;
	bool filters = fg_task_filter_names_tasks(filter);
	struct fg_bpf_wishes wishes = {
		.scheduler = count_specs(plan, is_view),
		.cgroups = filter->cgroups.len,
		.keep_idle = options->idle,
		.tracepoints = filters ? (uint32_t)count_specs(plan, is_tracepoint) : 0,
	};
	if (options->no_bpf || !plan->access->host->may_use_bpf || !plan->access->system_wide ||
	    !(filters || wishes.scheduler))
		return;
	FG_AUTO_ERROR struct fg_error *error =
		fg_bpf_load(plan->access, &wishes, &plan->model->bpf);
	if (error)
		plan->bpf_failure = fg_strdup(error->message);
}

static void note_idle_flags(const struct fg_plan *plan)
{
	const struct fg_collector_options *options = plan->options;
	bool frequency_used = false;
	fg_vec_each(stream, &plan->streams->all)
		frequency_used |= (*stream)->attr.freq;
	if (options->frequency && !frequency_used)
		fg_profile_notice(
			plan->profile, "frequency-unused", NULL,
			"Use -c PERIOD to fix the period of a counted event.",
			"-F applies to none of these events: it is for clock and hardware "
			"events, and the others go by period.");
	if (options->period && count_specs(plan, is_view) == options->events.len &&
	    !count_specs(plan, is_wall))
		fg_profile_notice(
			plan->profile, "period-unused", NULL, NULL,
			"-c applies to none of these events: off-CPU time has no period.");
}

struct fg_error *fg_plan_open(struct fg_plan *plan)
{
	load_bpf(plan);
	FG_AUTO_FREE __attribute__((unused)) char *bpf_failure = plan->bpf_failure;
	FG_TRY(open_rings(plan));
	FG_AUTO(progress_deinit) struct progress progress = { 0 };
	fg_vec_each(spec, &plan->options->events)
		FG_TRY(add_spec(plan, spec, &progress));
	if (!plan->profile->events.len)
		return nothing_to_record(plan, &progress);
	note_idle_flags(plan);
	FG_AUTO_FREE char *graphs = fg_words_join(&progress.graphs, ",");
	plan->profile->header.graphs = fg_profile_intern(plan->profile, graphs);
	return NULL;
}
