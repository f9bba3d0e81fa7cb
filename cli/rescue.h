/*
 * What fgtrace does when an allocation fails, where exiting would abandon a command or end a watch.
 * It executes itself anew, which gives back all memory and events, and keeps its pid, its children
 * and any signal that is pending.
 */
#pragma once

#include "cli.h"
#include <fgtrace/base/vec.h>
#include <fgtrace/collector/command.h>

/* A plan, made in advance since nothing can be allocated when it is needed. A zeroed one is none.
 */
struct fg_rescue {
	pid_t owner; /* a forked child must not act on it */
	FG_VEC(char *) words;
	struct fg_command command;
	uint64_t end;
	int niceness;
	char pid[16], time[32];
};

/* From now on, the new program waits for this command and exits with its status. */
void fg_rescue_by_waiting(struct fg_rescue *plan, const struct fg_command *command);
/* From now on, the new program is this watch again. `end` is on CLOCK_MONOTONIC, or UINT64_MAX. */
void fg_rescue_by_resuming(const struct fg_invocation *invocation, uint64_t end);
void fg_rescue_cancel(struct fg_rescue *plan);

/* For any thread. Returns the status to exit with, if there is no plan or it has failed. */
int fg_rescue_run(struct fg_rescue *plan);
/* If this is a program that was executed to wait, waits, sets the status and returns true. */
bool fg_rescue_wait(int argc, char **argv, int *status);
