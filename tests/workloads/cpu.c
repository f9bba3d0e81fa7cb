/*
 * Workloads that stay on the CPU. The first number of each is how many milliseconds to run.
 */
#include "workload.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* By CPU time, so that the split holds however the host's speed changes. */
static inline __attribute__((always_inline)) void burn_for(int64_t ns)
{
	for (int64_t until = cpu_ns() + ns; cpu_ns() < until;)
		burn(100);
}

static FRAME void three_parts(void)
{
	burn_for(3 * INT64_C(7300000));
}

static FRAME void one_part(void)
{
	burn_for(7300000);
}

static FRAME void split(const long *numbers)
{
	for (int64_t until = cpu_ns() + numbers[0] * MS; cpu_ns() < until;) {
		three_parts();
		one_part();
	}
}

static FRAME void spin(const long *numbers)
{
	for (int64_t until = now_ns() + numbers[0] * MS; now_ns() < until;)
		burn(1000);
}

static FRAME int compare_slowly(const void *a, const void *b)
{
	burn(1);
	return *(const int *)a - *(const int *)b;
}

static FRAME void sort_once(void)
{
	int values[2000];
	for (unsigned i = 0; i < 2000; i++)
		values[i] = (int)(i * 2654435761U % 10007);
	qsort(values, 2000, sizeof(*values), compare_slowly);
}

static FRAME void sort(const long *numbers)
{
	while (cpu_ns() < numbers[0] * MS)
		sort_once();
}

/* NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point */
static FRAME void descend(long depth)
{
	volatile char frame[184];
	frame[0] = (char)depth;
	if (depth > 1)
		descend(depth - 1);
	else
		burn(2000);
	frame[1] = frame[0];
}

/* The second number is how many frames of about 200 bytes. */
static FRAME void deep(const long *numbers)
{
	while (cpu_ns() < numbers[0] * MS)
		descend(numbers[1]);
}

static FRAME void below_huge_frame(void)
{
	burn(2000);
}

static FRAME void huge_frame(void)
{
	volatile char frame[100000];
	for (size_t i = 0; i < sizeof(frame); i += 1000)
		frame[i] = 1;
	below_huge_frame();
	frame[1] = frame[0];
}

static FRAME void huge(const long *numbers)
{
	while (cpu_ns() < numbers[0] * MS)
		huge_frame();
}

static FRAME void *beside_unused_buffer(void *argument)
{
	const long *numbers = argument;
	volatile char buffer[16384];
	size_t used = (size_t)numbers[1] % sizeof(buffer);
	buffer[used] = 1;
	for (long i = 0; i < numbers[0]; i++)
		burn(2000);
	buffer[used]++;
	return NULL;
}

/* On a new thread's stack, the buffer's pages have never been touched, but for one byte. */
static FRAME void hole(const long *numbers)
{
	/* A huge page would bring them all in at once. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	pthread_join(start_thread_named("hole", beside_unused_buffer, (void *)numbers), NULL);
}

static FRAME void in_handler(int signal UNUSED, siginfo_t *info UNUSED, void *context UNUSED)
{
	burn(2000);
}

static FRAME void raise_signal(void)
{
	raise(SIGUSR1);
}

static FRAME void signals(const long *numbers)
{
	/* Otherwise arm64 leaves the siginfo unwritten, and sp may be in an untouched page. */
	struct sigaction action = { .sa_sigaction = in_handler, .sa_flags = SA_SIGINFO };
	sigaction(SIGUSR1, &action, NULL);
	while (cpu_ns() < numbers[0] * MS)
		raise_signal();
}

/* Nearly all of its time is in the PLT, the vDSO, and prologues and epilogues. */
static FRAME void read_clock_often(void)
{
	for (int i = 0; i < 100000; i++)
		now_ns();
}

static FRAME void clock_calls(const long *numbers)
{
	while (cpu_ns() < numbers[0] * MS)
		read_clock_often();
}

static FRAME void last_work(const long *numbers)
{
	burn_for(numbers[0] * MS);
}

static FRAME _Noreturn void never_returns(const long *numbers)
{
	last_work(numbers);
	exit(0);
}

/* Its last instruction is the call, so its return address is the first of what follows it. */
static FRAME void ends_with_call(const long *numbers)
{
	never_returns(numbers);
}

/* For benchmarks: watches the clock, and adds up the jumps in which something else had the CPU. */
static FRAME void gaps(const long *numbers)
{
	int64_t taken = 0;
	int64_t start = now_ns();
	for (int64_t last = start, now; last - start < numbers[0] * MS; last = now) {
		now = now_ns();
		taken += now - last > 300 ? now - last : 0;
	}
	printf("taken_ns %lld\n", (long long)taken);
}

static inline __attribute__((always_inline)) void burn_until(int64_t time)
{
	while (now_ns() < time)
		burn(5);
}

static FRAME void short_part(int64_t until)
{
	burn_until(until);
}

static FRAME void long_part(int64_t until)
{
	burn_until(until);
}

/* The second number is how many times a second it loops. It keeps to that by the clock. */
static FRAME void loop(const long *numbers)
{
	int64_t period = 1000 * MS / numbers[1];
	for (int64_t at = now_ns(), end = at + numbers[0] * MS; at < end; at += period) {
		short_part(at + period * 3 / 10);
		long_part(at + period);
	}
}

static FRAME void make_system_calls(void)
{
	for (int i = 0; i < 1000; i++)
		syscall(SYS_getppid);
}

static FRAME void take_faults(void)
{
	size_t size = (size_t)256 * (size_t)getpagesize();
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(memory != MAP_FAILED, "mmap");
	memset(memory, 1, size);
	munmap(memory, size);
}

/* Spends most of its time in the kernel, where tracing adds to it. */
static FRAME void in_kernel(const long *numbers)
{
	while (cpu_ns() < numbers[0] * MS) {
		make_system_calls();
		take_faults();
	}
	printf("cpu_ns %lld\n", (long long)cpu_ns());
}

const struct mode cpu_modes[] = {
	{ "hole", hole },
	{ "split", split },
	{ "spin", spin },
	{ "sort", sort },
	{ "deep", deep },
	{ "huge", huge },
	{ "signals", signals },
	{ "clock", clock_calls },
	{ "noreturn", ends_with_call },
	{ "gaps", gaps },
	{ "loop", loop },
	{ "in-kernel", in_kernel },
	{ 0 },
};
