#include "outputs.h"

struct fg_error *fg_run_fold(struct fg_invocation *invocation)
{
	FG_AUTO(fg_study_deinit) struct fg_study study;
	fg_study_init(&study);
	FG_AUTO(fg_outputs_deinit) struct fg_outputs outputs = { 0 };
	FG_TRY(fg_study_parse(&study, invocation, NULL, 0));
	return study.inputs.len ? fg_outputs_convert(&outputs, &study, "folded") : NULL;
}
