/*
 * Workloads that take a known number of page faults in known functions, or leave the host short of
 * memory.
 */
#include "workload.h"
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static inline __attribute__((always_inline)) void touch(long pages, long work_between)
{
	size_t page_size = (size_t)getpagesize();
	size_t size = (size_t)pages * page_size;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(memory != MAP_FAILED, "mmap");
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page_size) {
		memory[at] = 1;
		burn(work_between);
	}
	munmap((void *)memory, size);
}

static FRAME void first_faults(long pages)
{
	touch(pages, 0);
}

static FRAME void second_faults(long pages)
{
	touch(pages, 0);
}

/* The numbers are the faults of each. */
static FRAME void faults(const long *numbers)
{
	first_faults(numbers[0]);
	if (numbers[1])
		second_faults(numbers[1]);
}

static FRAME void burst_of_faults(void)
{
	touch(20000, 0);
}

static FRAME void trickle_of_faults(void)
{
	touch(250, 500);
}

/* 1,000 slow faults in all, between five bursts of 20,000. */
static FRAME void trickle(const long *numbers UNUSED)
{
	for (int i = 0; i < 4; i++) {
		burst_of_faults();
		trickle_of_faults();
	}
	burst_of_faults();
}

static size_t free_memory(void)
{
	struct sysinfo host;
	must(sysinfo(&host) == 0, "sysinfo");
	return (size_t)host.freeram * host.mem_unit;
}

/* Takes all the host's free memory but `spared` MiB. The recorder may be taking some too. */
static char *take_memory(size_t spared, size_t *size)
{
	size_t most = free_memory();
	char *memory = mmap(NULL, most, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(memory != MAP_FAILED, "mmap");
	for (*size = 0; *size + MIB <= most && free_memory() > spared * MIB; *size += MIB)
		memset(memory + *size, 1, MIB);
	return memory;
}

static FRAME void *nap(void *ms)
{
	sleep_ns(*(const long *)ms * MS);
	return NULL;
}

/* Runs that many threads at once, each of which sleeps for `ms`, and waits for them. */
static void run_nappers(long count, long ms)
{
	static pthread_t threads[4096];
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	must(count <= 4096, "at most 4,096 threads");
	for (long i = 0; i < count; i++)
		must(pthread_create(&threads[i], &small, nap, &ms) == 0, "pthread_create");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_attr_destroy(&small);
}

/*
 * THREADS MS. For a guest only: no two free pages are left side by side, so the kernel's
 * allocations for new threads wake kswapd.
 */
static FRAME void fragment(const long *numbers)
{
	size_t size;
	size_t page_size = (size_t)getpagesize();
	char *memory = take_memory(16, &size);
	for (size_t at = 0; at + page_size <= size; at += 2 * page_size)
		madvise(memory + at, page_size, MADV_DONTNEED);
	run_nappers(numbers[0], numbers[1]);
	printf("threads %ld\n", numbers[0]);
}

/*
 * THREADS ROUNDS. For a guest only: threads come and go while all memory is in use, and kswapd has
 * to reclaim the pages that the last round gave up.
 */
static FRAME void starve(const long *numbers)
{
	size_t size;
	take_memory(64, &size);
	size = 64 * MIB;
	char *lent = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(lent != MAP_FAILED, "mmap");
	for (long round = 0; round < numbers[1]; round++) {
		for (size_t at = 0; at < size; at += MIB) {
			memset(lent + at, 1, MIB);
			must(madvise(lent + at, MIB, MADV_FREE) == 0, "madvise");
		}
		run_nappers(numbers[0], 10);
	}
	printf("threads %ld\n", numbers[0] * numbers[1]);
}

const struct mode memory_modes[] = {
	{ "faults", faults },
	{ "trickle", trickle },
	{ "fragment", fragment },
	{ "starve", starve },
	{ 0 },
};
