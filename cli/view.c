#include "study.h"
#include <fgtrace/profile/remarks.h>
#include <fgtrace/render/terminal.h>
#include <locale.h>
#include <unistd.h>

static const struct fg_flag flags[] = {
	{ 0, "reverse", NULL, "start with stacks merged from their leaves", fg_flag_true,
	  offsetof(struct fg_terminal_style, reversed) },
	{ 0 },
};

struct fg_error *fg_run_view(struct fg_invocation *invocation)
{
	FG_AUTO(fg_study_deinit) struct fg_study study;
	fg_study_init(&study);
	struct fg_terminal_style style = { .colour = fg_may_use_bold(STDOUT_FILENO),
					   .icicle = true };
	const struct fg_flag_group own[] = { { flags, &style } };
	FG_TRY(fg_study_parse(&study, invocation, own, FG_COUNT(own)));
	if (!study.inputs.len)
		return NULL;
	FG_TRY(fg_terminal_check());
	fg_study_connect(&study, false);
	FG_TRY(fg_study_read(&study));

	FG_AUTO_WORDS struct fg_words names = { 0 };
	FG_TRY(fg_graph_names_choose(&study.profile, &study.view, &names));
	fg_view_remark(&study.profile, &study.selector, study.tally, &names);
	if (!study.view.events.len)
		fg_tally_add_views_with_data(study.tally, &names);
	setlocale(LC_CTYPE, "");
	int ended_by = 0;
	FG_TRY(fg_terminal_explore(study.tally, &names, style, &ended_by));
	invocation->status = ended_by ? 128 + ended_by : 0;
	return NULL;
}
