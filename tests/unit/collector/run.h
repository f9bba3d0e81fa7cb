/*
 * Runs the whole command on a fake host whose tasks all have this test program mapped, and keeps
 * what came of it. A run owns its fake and its results.
 */
#pragma once

#include "fake.h"
#include "unit.h"
#include <fgtrace/profile/profile.h>

/* Above the kernel's limit, so that no real process has them. The first two exist at the start. */
#define SERVER 5000100
#define OTHER 5000200
#define CHILD 5000300

struct run {
	struct fake fake;
	int status;
	char *said, *folded; /* standard error, and the first event's stacks */
	struct fg_profile profile;
};

#define AUTO_RUN FG_AUTO(run_deinit)

/* For a test that changes the fixture trees first; run_fgtrace() does it otherwise. */
void run_init(struct run *run);
/* The words are split at spaces, and follow "fgtrace -o OUT -o OUT.folded". */
void run_fgtrace(struct run *run, const char *words);
void run_deinit(struct run *run);
/* The text of the notice with this code; "" if there is none. */
const char *run_notice(const struct run *run, const char *code);

#define assert_recorded(run, stacks)                                                               \
	do {                                                                                       \
		assert_string_equal((run)->status ? (run)->said : (run)->folded, stacks);          \
		assert_int_equal((run)->status, 0);                                                \
	} while (0)

/* Functions for samples to land in. Each returns an address at which it has its frame record. */
uint64_t probe_table(void);
uint64_t scan_rows(void);
int main(void);
/* An address in a function's prologue. */
/* Where the function's first call returns to, as a chain of callers would have it. */
uint64_t first_return_address(uintptr_t function);
#define INSIDE(function) first_return_address((uintptr_t)(function))

/* These change /proc. */
void show_thread(const struct fake *fake, uint32_t pid, uint32_t tid, const char *name, char state,
		 uint32_t parent);
void show_process(const struct fake *fake, uint32_t pid, const char *name, uint32_t parent);

/* These write records. */
void emit_taken(struct fake *fake, int cpu, uint32_t pid, uint32_t tid, struct taken taken);
/* A sample in a function that main() called. */
void emit_sample(struct fake *fake, int cpu, uint32_t pid, uint32_t tid, uint64_t (*function)(void),
		 uint64_t period);
void emit_task(struct fake *fake, int cpu, uint32_t type, uint32_t pid, uint32_t tid,
	       uint32_t parent);
void emit_comm(struct fake *fake, int cpu, uint32_t pid, uint32_t tid, const char *name, bool exec);
/* The process maps this program. */
void emit_mmap(struct fake *fake, int cpu, uint32_t pid);

/* A script: on each CPU that samples, SERVER in probe_table() with a period of 1000 << cpu. */
bool sample_each_cpu(struct fake *fake, unsigned act);
