/*
 * The off-cpu event: joins the task table and one of two sources to the state machine.
 */
#pragma once

#include "../bpf/bpf.h"
#include "../records/queue.h"
#include "formats.h"
#include "observe.h"
#include "runs.h"

/* What the sources know of a CPU. */
struct fg_cpu_history {
	struct fg_cpu_runs runs;
	uint64_t next_bpf_run;	 /* the number of the first run that BPF has not told of */
	uint64_t bpf_runs_until; /* when that run starts */
	uint32_t leaving_tid; /* of the sched_switch sample whose switch records are yet to come */
	uint64_t left_at;
};

/* Borrows the tasks, the unwinder and the BPF programs, which are NULL for the other source. */
struct fg_off_cpu {
	struct fg_tasks *tasks;
	struct fg_unwinder *unwinder;
	struct fg_bpf *bpf;
	struct fg_scheduler scheduler;

	struct fg_sched_formats formats;
	bool has_switch_records;
	char switch_filter[96], waking_filter[96]; /* their streams borrow these */
	/*
	 * For another tool's recording. /proc cannot say what a thread that never runs is doing, so
	 * one that is older than the window is followed only once it has machine state.
	 */
	bool waits_for_sight;
	FG_VEC(struct fg_cpu_history) cpus;
	struct fg_map tid_of_host_pid; /* inside a pid namespace */

	bool wants_flush;	 /* some thread's time is unknown until the next one */
	struct fg_buffer totals; /* of all threads, read from BPF and not applied yet */
};

void fg_off_cpu_deinit(struct fg_off_cpu *off_cpu);

/* The machine's state for a thread, which is made if there is none. */
struct fg_sched_thread *fg_off_cpu_thread(struct fg_live_thread *thread);
/* Follows a thread or ceases to, as its selection says. Does nothing before the window. */
void fg_off_cpu_review(struct fg_off_cpu *off_cpu, struct fg_live_thread *thread, uint64_t time);
void fg_off_cpu_exit(struct fg_off_cpu *off_cpu, struct fg_live_thread *thread, uint64_t time);
/* Ends a thread that has machine state, and frees that. */
void fg_off_cpu_forget(struct fg_off_cpu *off_cpu, struct fg_live_thread *thread, uint64_t time);
/* Unwinds a waker's sample, and from now on follows the waker too. */
struct fg_waker fg_off_cpu_waker(struct fg_off_cpu *off_cpu, const struct fg_sched_thread *woken,
				 const struct fg_entry *entry, const struct fg_perf_record *record,
				 enum fg_waking_context context);
/* Unwinds the sample of a wait into its stack and futex. Returns whether the stack is whole. */
bool fg_off_cpu_unwind_wait(struct fg_off_cpu *off_cpu, struct fg_live_thread *thread,
			    const struct fg_entry *entry, const struct fg_perf_record *record,
			    struct fg_wait *wait);

/* The two sources, in traced.c and from_bpf.c. */
void fg_traced_take(struct fg_off_cpu *off_cpu, const struct fg_entry *entry,
		    const struct fg_perf_record *record);
void fg_from_bpf_take(struct fg_off_cpu *off_cpu, const struct fg_entry *entry,
		      const struct fg_perf_record *record);
/* Reads every thread's totals now, and applies them later, when the records have caught up. */
void fg_from_bpf_read_totals(struct fg_off_cpu *off_cpu);
void fg_from_bpf_apply_totals(struct fg_off_cpu *off_cpu);
/* Observes the threads that those totals show in a wait that began before a time. */
void fg_from_bpf_observe(struct fg_off_cpu *off_cpu, uint64_t before, uint64_t deadline);

/* Takes the stacks of the waits that began before a time and have none, until the deadline. */
void fg_off_cpu_observe(struct fg_off_cpu *off_cpu, uint64_t before, uint64_t deadline);
/* Threads that exited before `buried_before` are about to be freed. */
void fg_off_cpu_flush(struct fg_off_cpu *off_cpu, uint64_t time, uint64_t buried_before);
/* Closes every wait at the window's end. */
void fg_off_cpu_finish(struct fg_off_cpu *off_cpu);
