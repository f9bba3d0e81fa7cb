#include "rescue.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define WAITER "fgtrace-wait"

void fg_rescue_cancel(struct fg_rescue *plan)
{
	plan->owner = plan->command.pid = 0;
	free(fg_steal(plan->words.items));
	plan->words.len = plan->words.cap = 0;
}

void fg_rescue_by_waiting(struct fg_rescue *plan, const struct fg_command *command)
{
	fg_rescue_cancel(plan);
	plan->command = *command;
	snprintf(plan->pid, sizeof(plan->pid), "%d", command->pid);
	snprintf(plan->time, sizeof(plan->time), "%" PRIu64, command->deadline);
	char *words[] = { WAITER, plan->pid, plan->time, NULL };
	fg_array_each(word, words)
		fg_vec_push(&plan->words, *word);
	plan->owner = getpid();
}

void fg_rescue_by_resuming(const struct fg_invocation *invocation, uint64_t end)
{
	struct fg_rescue *plan = invocation->rescue;
	fg_rescue_cancel(plan);
	plan->end = end;
	plan->niceness = invocation->niceness;
	fg_vec_push(&plan->words, "fgtrace");
	/* Flags cannot follow "--", and those that an earlier rescue has added are not repeated. */
	for (char **word = invocation->argv;
	     *word && !fg_text_equal(*word, "--") && !fg_text_equal(*word, "--resumed"); word++)
		fg_vec_push(&plan->words, *word);
	char *words[] = { "--resumed", end == UINT64_MAX ? NULL : "-d", plan->time, NULL };
	fg_array_each(word, words)
		fg_vec_push(&plan->words, *word);
	plan->owner = getpid();
}

/* The recording has failed, so even a command that succeeds does not make the status 0. */
static int await(struct fg_command *command)
{
	return fg_command_await(command) ? command->status ?: 1 : 1;
}

int fg_rescue_run(struct fg_rescue *plan)
{
	if (plan->owner != getpid())
		return 1;
	if (plan->command.pid) {
		fputs("  the recording opens up to its last second; waiting for the command\n",
		      stderr);
	} else {
		uint64_t left = fg_sub_capped(plan->end, fg_clock_ns(CLOCK_MONOTONIC));
		if (!left)
			return 1;
		snprintf(plan->time, sizeof(plan->time), "%" PRIu64 "ms", left / FG_MS + 1);
	}
	/* The thread that empties the rings would pass on its real-time priority. */
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	if (!plan->command.pid)
		setpriority(PRIO_PROCESS, 0, plan->niceness);
	execv("/proc/self/exe", plan->words.items);
	return plan->command.pid ? await(&plan->command) : 1;
}

bool fg_rescue_wait(int argc, char **argv, int *status)
{
	if (argc != 3 || !fg_text_equal(argv[0], WAITER))
		return false;
	struct fg_command command = { .pid = (pid_t)strtol(argv[1], NULL, 10),
				      .channel = -1,
				      .deadline = strtoull(argv[2], NULL, 10) };
	*status = await(&command);
	fg_command_deinit(&command);
	return true;
}
