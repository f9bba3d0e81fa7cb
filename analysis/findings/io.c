#include "rules.h"

#define LEAST_PERCENT 10

/* The time that other threads spent on locks while a thread of this program waited for a disk. */
static uint64_t queued_behind(const struct fg_triage *triage, const struct fg_program *program)
{
	uint64_t ns = 0;
	fg_vec_each(root, &triage->setting.waits->roots)
		if (root->kind == FG_ROOT_DISK &&
		    fg_program_of(triage, root->tasks.items[0]) == program)
			fg_accrue(&ns, root->on_locks_ns);
	return ns;
}

static void cite_disk(const struct fg_triage *triage, struct fg_finding *finding)
{
	const struct fg_subject *disk =
		fg_vitals_most(&triage->diagnosis.vitals, FG_COUNTER_DISK_BUSY);
	if (!disk)
		return;
	const uint64_t *values = disk->values;
	uint64_t busy = fg_min(values[FG_COUNTER_DISK_BUSY], triage->window);
	uint64_t requests = values[FG_COUNTER_DISK_REQUESTS];
	fg_evidence(finding, "The busiest disk, %s, was %s busy, with %s requests a second of %s.",
		    fg_facts_text(triage, disk->name),
		    fg_show_share(fg_share(busy, triage->window)).text,
		    fg_show_count(fg_per_second(triage, requests)).text,
		    fg_show_time(values[FG_COUNTER_DISK_WAIT] / fg_max(requests, 1)).text);
	fg_figure(finding, "disk_busy_ns", busy);
}

void fg_find_io_waits(struct fg_triage *triage)
{
	fg_vec_each(program, &triage->programs) {
		const struct fg_hindered *io = &program->hindered[FG_HINDRANCE_IO];
		if (!fg_matters(triage, io->ns, LEAST_PERCENT, program->cpu_ns))
			continue;
		uint64_t behind = queued_behind(triage, program);
		bool storage = io->worst->reason != FG_REASON_UNINTERRUPTIBLE;
		struct fg_finding *finding =
			fg_found(triage,
				 (struct fg_finding){ FG_FINDING_IO_WAIT,
						      storage ? "storage" : "uninterruptible",
						      io->worst->task, io->worst->stack,
						      fg_add_capped(io->ns, behind) },
				 "%s had %s threads %s", fg_show_program(triage, program).text,
				 fg_show_average(triage, io->ns).text,
				 storage ? "waiting for storage" : "in uninterruptible waits");
		fg_cite_waits(finding, io);
		if (behind)
			fg_evidence(finding, "Other threads waited %s for locks behind them.",
				    fg_show_time(behind).text);
		cite_disk(triage, finding);
		fg_suggest_view(triage, finding, "off-cpu", program);
	}
}
