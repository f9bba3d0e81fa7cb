/*
 * fold: any input as folded stacks, with the flags of stackcollapse-perf.pl.
 */
#include "outputs.h"
#include <errno.h>
#include <fgtrace/profile/frames.h>
#include <string.h>

struct folding {
	bool pid, tid, kernel, jit, all, addresses, source_lines, context;
};

#define FOLDING(member) fg_flag_true, offsetof(struct folding, member)

static const struct fg_flag flags[] = {
	{ 0, "pid", NULL, "put the pid in root frames, as --by pid does", FOLDING(pid) },
	{ 0, "tid", NULL, "put the pid and tid in root frames, as --by tid does", FOLDING(tid) },
	{ 0, "kernel", NULL, "end the names of kernel frames in _[k]", FOLDING(kernel) },
	{ 0, "jit", NULL, "end the names of JIT frames in _[j]", FOLDING(jit) },
	{ 0, "all", NULL, "both --kernel and --jit", FOLDING(all) },
	{ 0, "addrs", NULL, "in perf script text, show the addresses of frames without a symbol",
	  FOLDING(addresses) },
	{ 0, "srcline", NULL, "show the source lines that 'perf script -F +srcline' printed",
	  FOLDING(source_lines) },
	{ 0, "context", NULL, "with --inline, show the source lines of perf script text's frames",
	  FOLDING(context) },
	{ 0 },
};

static struct fg_error *settle(const struct folding *folding, struct fg_study *study)
{
	if (folding->pid || folding->tid) {
		enum fg_grouping by = folding->tid ? FG_BY_TID : FG_BY_PID;
		if (study->view.by != FG_BY_PROCESS && study->view.by != by)
			return fg_error_new(FG_ERROR_USAGE, "--by and --%s ask for different roots",
					    folding->tid ? "tid" : "pid");
		study->view.by = by;
	}
	struct fg_script_style *style = &study->reading.script;
	style->context = folding->context;
	style->addresses = folding->addresses;
	style->source_lines = folding->source_lines;
	return NULL;
}

/* Everywhere else --pid takes a value, and here that would be read as a file's name. */
static struct fg_error *explain(struct fg_error *error, const struct folding *folding,
				const struct fg_words *inputs)
{
	fg_vec_each(input, inputs)
		if (error && error->errnum == ENOENT && (folding->pid || folding->tid) &&
		    !(*input)[strspn(*input, "0123456789,")])
			return fg_error_advise(error, "here --%s takes no value; -%s %s filters",
					       folding->tid ? "tid" : "pid",
					       folding->tid ? "t" : "p", *input);
	return error;
}

static struct fg_error *fold(const struct folding *folding, struct fg_study *study)
{
	FG_AUTO(fg_outputs_deinit) struct fg_outputs outputs = { .format_name = "folded" };
	fg_words_add(&outputs.paths, "-");
	FG_TRY(fg_outputs_plan(&outputs));
	fg_study_connect(study, false);
	FG_TRY(fg_outputs_prepare(&outputs, study));
	FG_TRY(explain(fg_study_read(study), folding, &study->inputs));
	if (folding->kernel || folding->all)
		fg_annotate_frames(&study->profile, FG_LOCATION_KERNEL);
	if (folding->jit || folding->all)
		fg_annotate_frames(&study->profile, FG_LOCATION_JIT);
	FG_TRY(fg_outputs_finish(&outputs, study));
	fg_outputs_tell_notices(&outputs, study, NULL);
	return NULL;
}

struct fg_error *fg_run_fold(struct fg_invocation *invocation)
{
	FG_AUTO(fg_study_deinit) struct fg_study study;
	fg_study_init(&study);
	struct folding folding = { 0 };
	FG_TRY(fg_study_parse(&study, invocation, &(struct fg_flag_group){ flags, &folding }, 1));
	if (!study.inputs.len)
		return NULL;
	FG_TRY(settle(&folding, &study));
	return fold(&folding, &study);
}
