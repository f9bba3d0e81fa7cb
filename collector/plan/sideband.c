/*
 * Opens two tracepoints that tell what perf's own task records do not, or not soon enough: a move
 * to another cgroup, and an exec while the rings are left to fill up. Both are optional.
 */
#include "../perf/attr.h"
#include "plan.h"

static struct tep_event *find(struct fg_tracefs *tracefs, const char *name)
{
	struct tep_event *format = NULL;
	FG_AUTO_ERROR struct fg_error *error = fg_tracefs_find(tracefs, name, &format);
	return error ? NULL : format;
}

static bool add_event(struct fg_evlist *evlist, const struct tep_event *format, enum fg_role role)
{
	struct fg_event_request request = {
		.desc = { .name = format->name, .role = role, .period = 1 }
	};
	request.desc.attr =
		fg_attr_plain(evlist->access->features, PERF_TYPE_TRACEPOINT, (uint64_t)format->id);
	request.desc.attr.sample_period = 1;
	/* The ring is shared, and wakes its reader at each sample of this event alone. */
	request.desc.attr.wakeup_events = 1;
	if (role == FG_ROLE_CGROUP_MOVES)
		request.desc.attr.sample_type |= PERF_SAMPLE_RAW;
	return fg_evlist_add(evlist, &request, NULL) == 0;
}

void fg_plan_sideband(const struct fg_plan *plan)
{
	struct fg_evlist *evlist = plan->evlist;
	struct fg_tracefs *tracefs = plan->options->tracefs;
	struct fg_tasks *tasks = &plan->model->tasks;
	if (!evlist->access->system_wide)
		return;
	struct tep_event *execs =
		evlist->drains_seldom ? find(tracefs, "sched:sched_process_exec") : NULL;
	if (execs)
		add_event(evlist, execs, FG_ROLE_EXECS);
	/* A tracepoint's fields hold the host's ids, which mean nothing in a pid namespace. */
	struct tep_event *moves =
		tasks->pid_namespace ? NULL : find(tracefs, "cgroup:cgroup_attach_task");
	if (!moves)
		return;
	FG_AUTO_ERROR struct fg_error *error =
		fg_cgroup_moves_init(&plan->model->cgroup_moves, tracefs, moves);
	tasks->hears_of_moves = !error && add_event(evlist, moves, FG_ROLE_CGROUP_MOVES);
}
