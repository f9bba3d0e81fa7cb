#include <errno.h>
#include <fgtrace/base/units.h>
#include <fgtrace/collector/command.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE (2 * FG_SECOND)
#define NOT_FOUND 127
#define NOT_RUNNABLE 126

sigset_t fg_ending_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	struct sigaction hangup;
	/* Under nohup the recording is meant to outlive the terminal. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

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
	/* Another thread may see it end before the failure has been read. */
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
	*command = (struct fg_command){ words[0], pid, ends[0], .deadline = UINT64_MAX };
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
	waitid(P_PID, (id_t)command->pid, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
	command->ended = true;
	command->status = status_of(failure);
	if (failure == ENOENT && !strchr(command->name, '/'))
		return fg_error_new(FG_ERROR_FAILURE, "cannot run %s: command not found",
				    command->name);
	return fg_error_os(failure, "cannot run %s", command->name);
}

/* It is reaped last of all, so that its status outlasts an exec of fgtrace. */
bool fg_command_poll(struct fg_command *command)
{
	if (!command->pid || command->ended)
		return command->ended;
	siginfo_t end = { 0 };
	if (waitid(P_PID, (id_t)command->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0)
		command->status = EXIT_FAILURE;
	else if (end.si_pid)
		command->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
	else
		return false;
	return command->ended = true;
}

void fg_command_terminate(struct fg_command *command)
{
	if (command->pid && !command->asked_to_end && !fg_command_poll(command))
		kill(command->pid, SIGTERM);
	command->asked_to_end = true;
}

bool fg_command_await(struct fg_command *command)
{
	sigset_t signals = fg_ending_signals();
	while (!command->asked_to_end && !fg_command_poll(command)) {
		uint64_t left = fg_sub_capped(command->deadline, fg_clock_ns(CLOCK_MONOTONIC));
		struct timespec patience = { 0, (long)fg_min(left, FG_SECOND - 1) };
		int signal = sigtimedwait(&signals, NULL, &patience);
		if (!left || (signal > 0 && signal != SIGCHLD))
			fg_command_terminate(command);
	}
	return !command->asked_to_end;
}

void fg_command_deinit(struct fg_command *command)
{
	if (!command->pid)
		return;
	/* One that was never released exits when its channel closes. */
	bool is_ending = command->asked_to_end || command->channel >= 0;
	fg_close_at(&command->channel);
	uint64_t deadline = fg_clock_ns(CLOCK_MONOTONIC) + PATIENCE;
	while (!waitpid(command->pid, NULL, WNOHANG) && is_ending &&
	       fg_clock_ns(CLOCK_MONOTONIC) < deadline)
		usleep(2000);
}
