#include "outputs.h"

struct fg_error *fg_run_render(struct fg_invocation *invocation)
{
	FG_AUTO(fg_study_deinit) struct fg_study study;
	fg_study_init(&study);
	FG_AUTO(fg_outputs_deinit) struct fg_outputs outputs = { 0 };
	const struct fg_flag_group own[] = { { fg_output_flags, &outputs } };
	FG_TRY(fg_study_parse(&study, invocation, own, FG_COUNT(own)));
	return study.inputs.len ? fg_outputs_convert(&outputs, &study, "svg") : NULL;
}
