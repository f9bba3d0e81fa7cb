#include "command.h"
#include <errno.h>
#include <fgtrace/base/units.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE (2 * FG_SECOND)
#define NOT_FOUND 127
#define NOT_RUNNABLE 126

static int status_of(int failure)
{
	return failure == ENOENT ? NOT_FOUND : NOT_RUNNABLE;
}

static _Noreturn void run_when_told(int channel, char *const *words, int niceness,
				    bool output_to_stderr)
{
	char go;
	if (read(channel, &go, 1) != 1)
		_exit(NOT_FOUND);
	if (output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	setpriority(PRIO_PROCESS, 0, niceness);
	execvp(words[0], words);
	int failure = errno;
	send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	/* Another thread may reap it before the failure has been read. */
	_exit(status_of(failure));
}

struct fg_error *fg_command_fork(struct fg_command *command, char *const *words, int niceness,
				 bool output_to_stderr)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return fg_error_os(errno, "cannot start %s", words[0]);
	FG_AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid <= 0)
		fg_close_at(&ends[0]);
	if (pid < 0)
		return fg_error_os(errno, "cannot start %s", words[0]);
	if (pid == 0)
		run_when_told(theirs, words, niceness, output_to_stderr);
	/* If this were ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	*command = (struct fg_command){ words[0], pid, ends[0] };
	return NULL;
}

struct fg_error *fg_command_release(struct fg_command *command)
{
	int failure = 0;
	send(command->channel, "", 1, MSG_NOSIGNAL);
	ssize_t got = TEMP_FAILURE_RETRY(read(command->channel, &failure, sizeof(failure)));
	fg_close_at(&command->channel);
	if (got != sizeof(failure))
		return NULL;
	waitpid(command->pid, NULL, 0);
	command->ended = true;
	command->status = status_of(failure);
	if (failure == ENOENT && !strchr(command->name, '/'))
		return fg_error_new(FG_ERROR_FAILURE, "cannot run %s: command not found",
				    command->name);
	return fg_error_os(failure, "cannot run %s", command->name);
}

bool fg_command_poll(struct fg_command *command)
{
	int status;
	if (command->pid && !command->ended && waitpid(command->pid, &status, WNOHANG) > 0) {
		command->ended = true;
		command->status =
			WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	return command->ended;
}

void fg_command_terminate(struct fg_command *command)
{
	if (command->pid && !command->asked_to_end && !fg_command_poll(command))
		kill(command->pid, SIGTERM);
	command->asked_to_end = true;
}

void fg_command_deinit(struct fg_command *command)
{
	if (!command->pid)
		return;
	fg_close_at(&command->channel);
	fg_command_terminate(command);
	uint64_t deadline = fg_clock_ns(CLOCK_MONOTONIC) + PATIENCE;
	while (!fg_command_poll(command) && fg_clock_ns(CLOCK_MONOTONIC) < deadline)
		usleep(2000);
}
