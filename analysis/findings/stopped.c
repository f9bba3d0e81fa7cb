#include "rules.h"

#define LEAST_PERCENT 10
#define THROUGHOUT_PERCENT 99

static void report(struct fg_triage *triage, const struct fg_program *program,
		   const struct fg_thread_facts *thread)
{
	/* On a whole host, this is as likely to be a job that someone left after Ctrl-Z. */
	bool may_be_meant = !triage->filtered &&
			    fg_reaches(thread->stopped_ns, THROUGHOUT_PERCENT, triage->window);
	const struct fg_long_wait *row = program->hindered[FG_HINDRANCE_STOP].worst;
	uint32_t pid = fg_profile_thread_of(triage->profile, thread->task)->pid;
	uint64_t stopped = fg_min(thread->stopped_ns, triage->window);
	struct fg_finding *finding = fg_found(
		triage,
		(struct fg_finding){ FG_FINDING_STOPPED, NULL, thread->task, row ? row->stack : 0,
				     may_be_meant ? 0 : stopped },
		"%s (pid %u) was stopped for %s of the time", fg_facts_text(triage, program->name),
		pid, fg_show_share(fg_share(stopped, triage->window)).text);
	fg_evidence(finding, "A debugger or tracer had it, or it got a signal such as SIGSTOP, "
			     "which 'kill -CONT' undoes.");
	if (may_be_meant)
		fg_evidence(finding, "That may be on purpose, so no cost is counted.");
	fg_figure(finding, "stopped_ns", stopped);
	finding->next = fg_format("grep -E 'State|TracerPid' /proc/%u/status", pid);
}

/* Most threads of a stopped process would have been idle, so one thread stands for it. */
void fg_find_stopped(struct fg_triage *triage)
{
	FG_AUTO(fg_map_deinit) struct fg_map longest = { 0 };
	fg_vec_each(thread, &triage->threads) {
		if (!thread->task || !fg_matters(triage, thread->stopped_ns, LEAST_PERCENT, 0))
			continue;
		uint32_t name = fg_program_of(triage, thread->task)->name;
		const struct fg_thread_facts *known = fg_map_get_pointer(&longest, name);
		if (!known || thread->stopped_ns > known->stopped_ns)
			fg_map_put_pointer(&longest, name, thread);
	}
	fg_vec_each(program, &triage->programs) {
		const struct fg_thread_facts *thread = fg_map_get_pointer(&longest, program->name);
		if (thread)
			report(triage, program, thread);
	}
}
