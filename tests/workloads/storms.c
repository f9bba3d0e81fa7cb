/*
 * Workloads that are as hard as they can be on whatever records them, and a check on what it
 * leaves.
 */
#include "workload.h"
#include <errno.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGES 256

/* MS: faults as fast as it can. */
static FRAME void fault_storm(const long *numbers)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(memory != MAP_FAILED, "mmap");
	long faults = 0;
	for (int64_t until = now_ns() + numbers[0] * MS; now_ns() < until; faults += PAGES) {
		for (size_t i = 0; i < PAGES; i++)
			memory[i * page] = 1;
		madvise((void *)memory, PAGES * page, MADV_DONTNEED);
	}
	printf("faults %ld\n", faults);
}

/* COUNT: forks children that exit at once, one after another. */
static FRAME void fork_storm(const long *numbers)
{
	int64_t start = now_ns();
	for (long i = 0; i < numbers[0]; i++) {
		pid_t child = fork();
		must(child >= 0, "fork");
		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
	printf("elapsed_ns %lld\n", (long long)(now_ns() - start));
}

static void *end_at_once(void *nothing)
{
	return nothing;
}

/* MS: starts threads that exit at once, one after another. */
static FRAME void thread_storm(const long *numbers)
{
	for (int64_t until = now_ns() + numbers[0] * MS; now_ns() < until;)
		pthread_join(start_thread_named("brief", end_at_once, NULL), NULL);
}

/* COUNT: the same for a number of threads. */
static FRAME void short_threads(const long *numbers)
{
	for (long i = 0; i < numbers[0]; i++)
		pthread_join(start_thread_named("brief", end_at_once, NULL), NULL);
}

static void turn_right(uint64_t turns);

/* NOLINTBEGIN(misc-no-recursion): the stacks are the point. */
static FRAME void turn_left(uint64_t turns)
{
	if (turns > 1)
		(turns & 1 ? turn_left : turn_right)(turns >> 1);
	else
		burn(20);
}

static FRAME void turn_right(uint64_t turns)
{
	if (turns > 1)
		(turns & 1 ? turn_left : turn_right)(turns >> 1);
	else
		burn(21);
}
/* NOLINTEND(misc-no-recursion) */

/* MS of CPU time, in deep stacks of which no two are alike. */
static FRAME void maze(const long *numbers)
{
	uint64_t turns = 1;
	for (int64_t until = cpu_ns() + numbers[0] * MS; cpu_ns() < until;) {
		turns = turns * 6364136223846793005 + 1442695040888963407;
		turn_left(turns >> 8);
	}
}

/* ID: fails while the kernel has a BPF program with that id; or for 0, with any. */
static void no_bpf_program(const long *numbers)
{
	union bpf_attr attr;
	memset(&attr, 0, sizeof(attr));
	attr.prog_id = (uint32_t)numbers[0];
	int command = numbers[0] ? BPF_PROG_GET_FD_BY_ID : BPF_PROG_GET_NEXT_ID;
	must(syscall(SYS_bpf, command, &attr, sizeof(attr)) < 0 && errno == ENOENT,
	     "the program is still there");
}

const struct mode storm_modes[] = {
	{ "fault-storm", fault_storm },
	{ "fork-storm", fork_storm },
	{ "thread-storm", thread_storm },
	{ "maze", maze },
	{ "no-bpf-program", no_bpf_program },
	{ "short-threads", short_threads },
	{ 0 },
};
