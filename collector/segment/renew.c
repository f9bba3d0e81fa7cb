#include "renew.h"
#include "../sched/renew.h"
#include "carry.h"
#include <fgtrace/base/units.h>

/* The two clocks keep step, but for when one is set or the host has been suspended. */
#define CLOCKS_AGREE_WITHIN (20 * FG_MS)

struct thread_list {
	struct fg_live_thread **items;
	size_t len, cap;
};

/* A dead thread is no longer in the table once its id has gone to another. */
static void list_threads(const struct fg_tasks *tasks, struct thread_list *threads)
{
	fg_map_each(slot, &tasks->threads) {
		struct fg_live_thread *thread = fg_map_slot_pointer(slot);
		if (!thread->died)
			fg_vec_push(threads, thread);
	}
	fg_vec_each(thread, &tasks->dead)
		fg_vec_push(threads, *thread);
}

/* One that was first heard of when it had all but gone will never get a record of its exit. */
static bool is_ghost(const struct fg_tasks *tasks, const struct fg_live_thread *thread)
{
	struct fg_proc_thread found = { .state = thread->first_state };
	bool doubtful = !thread->born && (!found.state || fg_proc_is_dead(&found));
	return doubtful && !thread->died && thread->tid && thread->tid != UINT32_MAX &&
	       !fg_proc_read_thread(tasks->proc, thread->process->pid, thread->tid, &found);
}

void fg_model_cut(struct fg_model *model, uint64_t time)
{
	struct fg_scheduler *scheduler = &model->off_cpu.scheduler;
	FG_AUTO_VEC struct thread_list threads = { 0 };
	list_threads(&model->tasks, &threads);
	fg_vec_each(each, &threads) {
		struct fg_live_thread *thread = *each;
		if (is_ghost(&model->tasks, thread))
			fg_tasks_exit(&model->tasks, thread->tid, time);
		if (thread->sched && thread->died)
			fg_sched_unfollow(scheduler, thread->sched, thread->died);
		else if (thread->sched)
			fg_sched_cut(scheduler, thread->sched, time);
	}
}

static void move_window(struct fg_profile *profile, uint64_t time)
{
	struct fg_header *header = &profile->header;
	uint64_t expected = header->wall_start + (time - header->start);
	uint64_t measured = fg_clock_ns(CLOCK_REALTIME) - (fg_clock_ns(CLOCK_MONOTONIC) - time);
	bool agree = fg_max(expected, measured) - fg_min(expected, measured) < CLOCKS_AGREE_WITHIN;
	header->wall_start = agree ? expected : measured;
	header->start = profile->status.end = time;
}

static void carry_scheduler(struct fg_model *model, struct fg_carrier *carrier,
			    const struct thread_list *threads, uint64_t time)
{
	struct fg_scheduler *scheduler = &model->off_cpu.scheduler;
	size_t past_gaps = fg_scheduler_renew(scheduler, time);
	scheduler->no_stack = fg_carry_stack(carrier, scheduler->no_stack);
	fg_vec_each(thread, threads) {
		struct fg_sched_thread *sched = (*thread)->sched;
		if (!sched)
			continue;
		sched->gaps_seen = fg_sub_capped(sched->gaps_seen, past_gaps);
		sched->task = sched->followed ? fg_carry_task(carrier, sched->task) : 0;
		sched->wait.stack = fg_carry_stack(carrier, sched->wait.stack);
		sched->observed.stack = fg_carry_stack(carrier, sched->observed.stack);
		/* A waking that has been used up leaves its rows behind. */
		if (!sched->waker.time)
			sched->waker = (struct fg_waker){ 0 };
		sched->waker.task = fg_carry_task(carrier, sched->waker.task);
		sched->waker.stack = fg_carry_stack(carrier, sched->waker.stack);
	}
}

/* The last sample of a counted event may yet be given the events that follow it. */
static void carry_weights(struct fg_weigher *weigher, struct fg_carrier *carrier, uint64_t time)
{
	fg_vec_each(counter, &weigher->counters) {
		counter->last.time = time;
		counter->last.task = fg_carry_task(carrier, counter->last.task);
		counter->last.stack = fg_carry_stack(carrier, counter->last.stack);
	}
}

static void renew_thread(struct fg_tasks *tasks, struct fg_live_thread *thread,
			 const struct fg_carrier *carrier, struct fg_map *images)
{
	thread->thread_row = (uint32_t)fg_map_get(&carrier->threads, thread->thread_row);
	thread->task_row = 0;
	if (thread->selected && !thread->died && fg_task_filter_names_tasks(tasks->filter))
		fg_tasks_row(tasks, thread);
	if (thread != thread->process->threads)
		return;
	/* One that did not answer is asked again. */
	if (thread->process->stuck)
		thread->process->stuck = thread->process->maps_known = false;
	fg_vec_each(mapping, &thread->process->maps) {
		mapping->code = NULL;
		fg_map_put(images, (uintptr_t)mapping->image, 1);
	}
}

static void empty_caches(struct fg_model *model)
{
	fg_unwinder_deinit(&model->unwinder);
	fg_vec_each(event, &model->events) {
		event->throttles = 0;
		fg_leaves_deinit(&event->leaves);
	}
}

void fg_model_renew(struct fg_model *model, struct fg_renewal *renewal, uint64_t time)
{
	struct fg_tasks *tasks = &model->tasks;
	struct fg_profile old = *tasks->profile;
	fg_profile_init(tasks->profile);
	FG_AUTO(fg_carrier_deinit) struct fg_carrier carrier = { &old, tasks->profile };
	fg_carry_description(&carrier, renewal->lasting_notices);
	move_window(tasks->profile, time);

	FG_AUTO_VEC struct thread_list threads = { 0 };
	list_threads(tasks, &threads);
	if (model->off_cpu.source)
		carry_scheduler(model, &carrier, &threads, time);
	carry_weights(&model->weigher, &carrier, time);
	FG_AUTO(fg_map_deinit) struct fg_map images = { 0 };
	fg_vec_each(thread, &threads)
		renew_thread(tasks, *thread, &carrier, &images);
	empty_caches(model);
	fg_symbols_renew(tasks->symbols, &old, &images, &renewal->age);

	if (!renewal->first_strings.rows.len) {
		renewal->first_strings = old.strings;
		old.strings = (struct fg_strings){ 0 };
	}
	fg_profile_deinit(&old);
	/* One busy minute would otherwise set the size of the process for good. */
	fg_memory_trim();
}

void fg_renewal_deinit(struct fg_renewal *renewal)
{
	fg_strings_deinit(&renewal->first_strings);
}
