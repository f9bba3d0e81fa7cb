/*
 * Runs a call that may never return, such as a read of a stuck process's memory, on another thread,
 * and gives up on it after a time.
 */
#pragma once

#include <fgtrace/base/vec.h>
#include <pthread.h>

/* The format of the name of a process's errand threads, given its id. It fits a thread's name. */
#define FG_ERRAND_THREAD "fgtrace-%d"

void fg_cond_init_monotonic(pthread_cond_t *cond);
/* For such a condition variable. False once the deadline, on CLOCK_MONOTONIC, has passed. */
bool fg_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, uint64_t deadline);

/* A caller embeds this in a job that it has allocated, and that holds all that `run` touches. */
struct fg_errand {
	void (*run)(struct fg_errand *errand);
	void (*destroy)(struct fg_errand *errand);
	uint64_t subject; /* what it waits on, such as a pid; or 0 */
};

/* A zeroed one is ready. One thread uses it. */
struct fg_errands {
	struct fg_runner *runner;
	FG_VEC(struct fg_runner *) overdue; /* threads whose errands have not returned */
	uint64_t refused_until;
	unsigned abandoned; /* errands, in all */
};

/*
 * True if the errand ran to its end in time; the caller then still owns it. Otherwise it is taken
 * over, and destroyed if it ever ends. An errand is refused without being run while an earlier
 * one on its subject has not returned, and for a time after many have been given up on.
 */
bool fg_errand_run(struct fg_errands *errands, struct fg_errand *errand, uint64_t patience_ns);
void fg_errands_deinit(struct fg_errands *errands);
