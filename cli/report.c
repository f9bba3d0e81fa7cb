#include "study.h"
#include <fgtrace/profile/remarks.h>

struct fg_error *fg_run_report(struct fg_invocation *invocation)
{
	static const struct fg_flag flags[] = {
		{ 0, "json", NULL, "write JSON, for scripts", fg_flag_true },
		{ 0 },
	};
	FG_AUTO(fg_study_deinit) struct fg_study study;
	fg_study_init(&study);
	bool json = false;
	FG_TRY(fg_study_parse(&study, invocation, &(struct fg_flag_group){ flags, &json }, 1));
	if (!study.inputs.len)
		return NULL;
	fg_study_connect(&study, true);
	FG_TRY(fg_study_read(&study));
	FG_AUTO_WORDS struct fg_words names = { 0 };
	FG_TRY(fg_graph_names_choose(&study.profile, &study.view, &names));
	fg_view_remark(&study.profile, &study.selector, study.tally, &names);
	return fg_study_summarise(&study, stdout, json ? FG_SUMMARY_JSON : FG_SUMMARY_FULL);
}
