/*
 * Events that come from stacks of a known shape. Each is one call of getppid().
 *
 * workload-deep shallow|deep|tall CALLS PER_SECOND   PER_SECOND is 0 for as fast as it can
 * workload-deep new-path CALLS PER_SECOND            twice: from main, and from 100 KB below it
 * workload-deep timed CALLS PER_SECOND               as deep, and prints how long a call takes
 * workload-deep reload ROUNDS CALLS LIBRARY LIBRARY  each is loaded where the other has been
 */
#include "workload.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_TIMED 100000

static long calls, per_second;
static bool is_timed;
static long calls_by_ns[LONGEST_TIMED + 1];

void must(bool worked, const char *what)
{
	if (!worked) {
		fprintf(stderr, "%s failed\n", what);
		exit(1);
	}
}

int64_t now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * (1000 * MS) + time.tv_nsec;
}

static FRAME void make_calls(void)
{
	int64_t start = now_ns();
	for (long i = 0; i < calls; i++) {
		while (per_second && now_ns() - start < i * (1000 * MS) / per_second)
			continue;
		int64_t before = is_timed ? now_ns() : 0;
		syscall(SYS_getppid);
		int64_t length = is_timed ? now_ns() - before : 0;
		calls_by_ns[length < LONGEST_TIMED ? length : LONGEST_TIMED]++;
	}
}

static long median_ns(void)
{
	long ns = 0;
	for (long seen = calls_by_ns[0]; seen < calls / 2;)
		seen += calls_by_ns[++ns];
	return ns;
}

/* NOLINTBEGIN(misc-no-recursion): the stacks are the point. */

/* 40 of these, and the frames around them, are 46 frames over 17 KB. */
static FRAME void small_frame(long depth)
{
	volatile char frame[408];
	frame[0] = 1;
	if (depth > 1)
		small_frame(depth - 1);
	else
		make_calls();
	frame[1] = frame[0];
}

/* Nothing ever touches the pages in the middle of its frame. */
static FRAME void beyond_untouched_pages(void)
{
	volatile char frame[20000];
	frame[0] = 1;
	make_calls();
	frame[1] = frame[0];
}

static FRAME void large_frame(long depth)
{
	volatile char frame[1008];
	frame[0] = 1;
	if (depth > 1)
		large_frame(depth - 1);
	else
		beyond_untouched_pages();
	frame[1] = frame[0];
}

/* NOLINTEND(misc-no-recursion) */

static FRAME void *own_return_address(void)
{
	return __builtin_return_address(0);
}

/* A walk by the other library's rule would take this for the library's caller. */
static FRAME void *decoy(void)
{
	return own_return_address();
}

static FRAME void reload(long rounds, char **paths)
{
	void *first = NULL;
	long in_place = 0;
	for (long round = 0; round < rounds; round++) {
		void *library = dlopen(paths[round % 2], RTLD_NOW);
		must(library, "dlopen");
		void (*pass_on)(void (*)(void), void *) = dlsym(library, "pass_on");
		first = first ?: (void *)pass_on;
		in_place += first == (void *)pass_on;
		pass_on(make_calls, decoy());
		dlclose(library);
	}
	printf("in_place %ld\n", in_place);
}

int main(int argc, char **argv)
{
	must(argc >= 4, "reading the arguments");
	calls = strtol(argv[2], NULL, 10);
	per_second = strtol(argv[3], NULL, 10);
	int64_t start = now_ns();
	if (strcmp(argv[1], "shallow") == 0) {
		make_calls();
	} else if (strcmp(argv[1], "deep") == 0) {
		small_frame(40);
	} else if (strcmp(argv[1], "timed") == 0) {
		is_timed = true;
		small_frame(40);
		printf("median_ns %ld\n", median_ns());
	} else if (strcmp(argv[1], "tall") == 0) {
		large_frame(300);
	} else if (strcmp(argv[1], "new-path") == 0) {
		beyond_untouched_pages();
		large_frame(100);
	} else {
		must(argc == 6, "reading the arguments");
		long rounds = calls;
		calls = per_second;
		per_second = 2000;
		reload(rounds, argv + 4);
	}
	printf("elapsed_ns %lld\n", (long long)(now_ns() - start));
	return 0;
}
