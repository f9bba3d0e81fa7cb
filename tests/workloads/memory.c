/*
 * Workloads that take a known number of page faults in known functions.
 */
#include "workload.h"
#include <sys/mman.h>
#include <unistd.h>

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

const struct mode memory_modes[] = { { "faults", faults }, { "trickle", trickle }, { 0 } };
