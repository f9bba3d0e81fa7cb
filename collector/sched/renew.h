/*
 * Cuts the state machine's accounts at a time, so that what is written before the cut and what is
 * written after it each add up, and no nanosecond is in both.
 */
#pragma once

#include "machine.h"

/* Writes a followed thread's open wait and its times, and follows it on if it is selected. */
void fg_sched_cut(struct fg_scheduler *scheduler, struct fg_sched_thread *thread, uint64_t time);
/*
 * After every thread's cut: begins the window anew, and forgets the gaps that are past. Returns how
 * many those were, which the caller takes off each thread's gaps_seen.
 */
size_t fg_scheduler_renew(struct fg_scheduler *scheduler, uint64_t time);
