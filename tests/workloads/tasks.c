/*
 * Workloads whose threads and processes come, go and change their names.
 */
#include "workload.h"
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void burn_ms(long ms)
{
	for (int64_t until = cpu_ns() + ms * MS; cpu_ns() < until;)
		burn(100);
}

static FRAME void *in_thread(void *ms)
{
	burn_ms(*(const long *)ms);
	return NULL;
}

/* Threads with awkward names, none of them the program's, each busy for so many milliseconds. */
static FRAME void odd_names(const long *numbers)
{
	static const char *const names[] = { "UI Worker", "[net 0]", "t", "worker 3", "a;b" };
	for (int i = 0; i < 5; i++)
		pthread_join(start_thread_named(names[i], in_thread, (void *)numbers), NULL);
}

static FRAME void before_rename(long ms)
{
	burn_ms(ms);
}

static FRAME void while_renamed(long ms)
{
	burn_ms(ms);
}

static FRAME void after_rename(long ms)
{
	burn_ms(ms);
}

/* Is called "renamed-N", N being the second number, for the middle third of its life. */
static FRAME void renames(const long *numbers)
{
	char name[32];
	snprintf(name, sizeof(name), "renamed-%ld", numbers[1]);
	before_rename(numbers[0]);
	prctl(PR_SET_NAME, name);
	while_renamed(numbers[0]);
	prctl(PR_SET_NAME, "named-back");
	after_rename(numbers[0]);
}

static FRAME void in_child(long ms)
{
	burn_ms(ms);
}

/* Sleeps for the first number of milliseconds, then forks a child that is busy for the second. */
static FRAME void forks(const long *numbers)
{
	sleep_ns(numbers[0] * MS);
	if (fork() == 0) {
		in_child(numbers[1]);
		_exit(0);
	}
	wait(NULL);
}

static FRAME void call_getppid(long count)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
}

static FRAME void system_calls(const long *numbers)
{
	call_getppid(numbers[0]);
}

static FRAME void *linger(void *ms)
{
	sleep_ns(*(const long *)ms * MS);
	return NULL;
}

/* Waits for a line, and then starts so many threads, which stay for so many milliseconds. */
static FRAME void thread_burst(const long *numbers)
{
	getchar();
	for (long i = 0; i < numbers[0]; i++)
		start_thread_named("burst", linger, (void *)&numbers[1]);
	puts("ready");
	sleep_ns(numbers[1] * MS);
}

const struct mode task_modes[] = {
	{ "odd-names", odd_names },   { "renames", renames },		{ "forks", forks },
	{ "syscalls", system_calls }, { "thread-burst", thread_burst }, { 0 },
};
