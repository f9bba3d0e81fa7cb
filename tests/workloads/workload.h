/*
 * Programs whose profiles are known in advance. Each is a mode of one executable:
 * "workload MODE [NUMBER...]". Those that measure themselves print "KEY VALUE" lines.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A function that keeps its own frame and name, whatever the optimiser would like. */
#if defined(__clang__)
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa))
#endif
#define UNUSED __attribute__((unused))
#define MS ((int64_t)1000000)

struct mode {
	const char *name;
	void (*run)(const long *numbers); /* those that were not given are 0 */
};

/* Each table ends with a nameless row. */
extern const struct mode cpu_modes[], memory_modes[], wait_modes[], task_modes[], amount_modes[],
	trouble_modes[], storm_modes[];

int64_t now_ns(void);
int64_t cpu_ns(void);
void sleep_ns(int64_t ns);
/* Stays on the CPU, in the caller's own frame, for about a microsecond times `amount`. */
static inline __attribute__((always_inline)) void burn(long amount)
{
	for (long i = 0; i < amount * 1000; i++)
		__asm__ volatile("" : "+r"(i));
}

pthread_t start_thread_named(const char *name, void *(*run)(void *), void *argument);
void pin_to_first_cpu(void);
/* Prints the calling thread's times as the kernel has counted them. */
void print_schedstat(void);
/* Ends the program if a call that a workload depends on has failed. */
void must(bool worked, const char *what);
