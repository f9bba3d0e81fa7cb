#include "workload.h"
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

void must(bool worked, const char *what)
{
	if (!worked) {
		perror(what);
		exit(1);
	}
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * (1000 * MS) + time.tv_nsec;
}

int64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t cpu_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

FRAME void sleep_ns(int64_t ns)
{
	struct timespec time = { (time_t)(ns / (1000 * MS)), (long)(ns % (1000 * MS)) };
	while (nanosleep(&time, &time) != 0)
		continue;
}

struct launch {
	const char *name;
	void *(*run)(void *);
	void *argument;
};

static void *launch_thread(void *argument)
{
	struct launch launch = *(struct launch *)argument;
	free(argument);
	prctl(PR_SET_NAME, launch.name);
	return launch.run(launch.argument);
}

pthread_t start_thread_named(const char *name, void *(*run)(void *), void *argument)
{
	struct launch *launch = malloc(sizeof(*launch));
	must(launch, "malloc");
	*launch = (struct launch){ name, run, argument };
	pthread_t thread;
	must(pthread_create(&thread, NULL, launch_thread, launch) == 0, "pthread_create");
	return thread;
}

void pin_to_first_cpu(void)
{
	cpu_set_t set;
	must(sched_getaffinity(0, sizeof(set), &set) == 0, "sched_getaffinity");
	int cpu = 0;
	while (!CPU_ISSET(cpu, &set))
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

void print_schedstat(void)
{
	/* This brings the kernel's figure for the running thread up to date. */
	cpu_ns();
	char line[128] = "";
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	must(file && fgets(line, sizeof(line), file), "schedstat");
	fclose(file);
	printf("schedstat %d %s", gettid(), line);
}

int main(int argc, char **argv)
{
	long numbers[4] = { 0 };
	for (int i = 2; i < argc && i < 6; i++)
		numbers[i - 2] = strtol(argv[i], NULL, 10);
	setvbuf(stdout, NULL, _IOLBF, 0);
	const struct mode *tables[] = { cpu_modes,    memory_modes,  wait_modes,  task_modes,
					amount_modes, trouble_modes, storm_modes, NULL };
	for (const struct mode **table = tables; *table; table++) {
		for (const struct mode *mode = *table; mode->name; mode++) {
			if (argc > 1 && strcmp(argv[1], mode->name) == 0) {
				mode->run(numbers);
				return 0;
			}
		}
	}
	fputs("usage: workload MODE [NUMBER...]\n", stderr);
	return 2;
}
