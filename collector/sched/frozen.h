/*
 * Finds the waits of threads that a cgroup's freezer holds, which the kernel does not report alike.
 *
 * The freezer of cgroup v2 puts a thread into an interruptible sleep. That of v1 gives it a state
 * that Linux 6.1 to 6.12 report as R. Both show in the stack, but since 6.1 the v1 freezer also
 * freezes some sleepers where they lie, with no switch. Only their cgroup tells of those.
 */
#pragma once

#include "../tasks/tasks.h"
#include <fgtrace/profile/sink.h>

/* Whether a thread that left the CPU in this state and at this stack was put aside by a freezer. */
bool fg_frozen_by_stack(const struct fg_profile *profile, uint32_t stack, enum fg_state state);
/*
 * Notes the time in each followed thread whose cgroup is frozen now. The first look stands for the
 * window's `start`, which is 0 for the others. Only it takes in v2, where freezing needs a switch.
 */
void fg_frozen_find(const struct fg_tasks *tasks, uint64_t start);
