/*
 * The command that fgtrace runs. It is forked first and held before its exec, so that the events
 * can be opened on it and see its first instruction. It is ended only at the user's word: by a
 * signal to fgtrace, or by its deadline.
 */
#pragma once

#include <fgtrace/base/error.h>
#include <signal.h>
#include <sys/types.h>

/* A zeroed one is no command. */
struct fg_command {
	const char *name;
	pid_t pid;
	int channel;	   /* a byte lets it go; errno comes back if the exec fails */
	uint64_t deadline; /* on CLOCK_MONOTONIC; UINT64_MAX for none */
	bool ended, asked_to_end;
	int status; /* as a shell would give it */
};

/* SIGCHLD, and the signals by which the user ends a recording. */
sigset_t fg_ending_signals(void);

struct fg_error *fg_command_fork(struct fg_command *command, char *const *words, int niceness,
				 bool output_to_stderr);
/* Returns when it has been exec'd. After a failure its status is 126 or 127. */
struct fg_error *fg_command_release(struct fg_command *command);
/* Whether it has ended, without waiting. */
bool fg_command_poll(struct fg_command *command);
/* Sends SIGTERM, if it still runs. */
void fg_command_terminate(struct fg_command *command);
/*
 * Waits for it to end by itself, and returns true. Or, at its deadline or a signal, terminates it
 * and returns false. fg_ending_signals() must be blocked.
 */
bool fg_command_await(struct fg_command *command);
/* Waits a little for one that is ending. Any other is left to itself. */
void fg_command_deinit(struct fg_command *command);
