/*
 * The bookkeeping that both sources of the state machine share: times, and writing waits.
 */
#pragma once

#include "machine.h"
#include <fgtrace/base/units.h>

/* A waking that comes while its thread is still on the CPU is for a switch-out this near. */
#define FG_EARLY_WAKING (500 * FG_US)

/* Call before any change to a thread: it writes an unchanged stretch as a record of its own. */
void fg_sched_touch(struct fg_scheduler *scheduler, struct fg_sched_thread *thread);
bool fg_sched_frozen_within(const struct fg_sched_thread *thread, uint64_t from, uint64_t to);
/* Gives the time from the last that was accounted for, up to `time`, to a state. */
void fg_sched_account(const struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
		      enum fg_state state, uint64_t time);
void fg_sched_write_times(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
			  bool open);
/* Cuts a wait to the time in which its thread is followed, and writes it. */
void fg_sched_write_wait(struct fg_scheduler *scheduler, struct fg_sched_thread *thread,
			 struct fg_wait *wait);
/* Writes the time off the CPU that no wait has accounted for, so that graphs add up. */
void fg_sched_write_remainder(struct fg_scheduler *scheduler, struct fg_sched_thread *thread);
/* Whether the thread was observed during the wait that it is in, if that lasts to `end`. */
bool fg_sched_observed(const struct fg_sched_thread *thread, uint64_t end);
/* Gives a wait that lacks a stack the one from such an observation. */
void fg_sched_take_stack(struct fg_sched_thread *thread, uint64_t end);
/* The wait that a thread is in as a record, weighed by its length, if it ends at `time`. */
struct fg_wait fg_sched_wait_until(const struct fg_sched_thread *thread, uint64_t time);
void fg_sched_name_waker(struct fg_wait *wait, const struct fg_waker *waker);

/* From this time on its state is not known; `likely` is what /proc has said of it. */
void fg_sched_become_undecided(struct fg_sched_thread *thread, uint64_t time, enum fg_state likely);
