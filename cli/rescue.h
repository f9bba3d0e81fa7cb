/*
 * What fgtrace does when an allocation fails, where exiting would abandon a command or end a watch.
 * It executes itself anew, which gives back all memory and events, and keeps its pid, its children
 * and any signal that is pending.
 */
#pragma once

#include "cli.h"
#include <fgtrace/collector/command.h>

/* From now on, the new program waits for this command and exits with its status. */
void fg_rescue_by_waiting(const struct fg_command *command);
/* From now on, the new program is this watch again. `end` is on CLOCK_MONOTONIC, or UINT64_MAX. */
void fg_rescue_by_resuming(const struct fg_invocation *invocation, uint64_t end);
void fg_rescue_cancel(void);

/* For any thread. Returns the status to exit with, if there is no plan or it has failed. */
int fg_rescue(void);
/* If this is a program that was executed to wait, waits, sets the status and returns true. */
bool fg_rescue_wait(int argc, char **argv, int *status);
