/*
 * render, and fold, which is render into folded stacks.
 */
#include "outputs.h"
#include <fgtrace/render/summary.h>

static struct fg_error *convert(struct fg_invocation *invocation, const struct fg_flag *flags,
				const char *usual_format)
{
	FG_AUTO(fg_study_deinit) struct fg_study study;
	fg_study_init(&study);
	FG_AUTO(fg_outputs_deinit) struct fg_outputs outputs = { 0 };
	const char *input;
	FG_TRY(fg_study_parse(&study, invocation, (struct fg_flag_group){ flags, &outputs },
			      &input));
	if (!input)
		return NULL;
	if (!outputs.paths.len)
		fg_words_add(&outputs.paths, "-");
	if (fg_outputs_use_stdout(&outputs) && !outputs.format_name)
		outputs.format_name = usual_format;
	FG_TRY(fg_outputs_plan(&outputs));
	fg_study_connect(&study, false);
	FG_TRY(fg_outputs_prepare(&outputs, &study));
	FG_TRY(fg_study_read(&study, input));

	/* An event that the input lacks must be refused before any file is replaced. */
	FG_AUTO_WORDS struct fg_words names = { 0 };
	FG_TRY(fg_tally_chosen(study.tally, &names));
	FG_TRY(fg_outputs_check(&outputs, &study));
	FG_TRY(fg_outputs_publish(&outputs));
	FG_TRY(fg_outputs_finish(&outputs, &study));
	fg_notices_print(stderr, &study.profile);
	return NULL;
}

struct fg_error *fg_run_render(struct fg_invocation *invocation)
{
	return convert(invocation, fg_output_flags, "svg");
}

struct fg_error *fg_run_fold(struct fg_invocation *invocation)
{
	static const struct fg_flag none[] = { { 0 } };
	return convert(invocation, none, "folded");
}
