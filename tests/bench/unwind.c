/*
 * "bench-unwind PID [SECONDS]" samples a busy process, then unwinds the same samples with our
 * unwinder and with libdw's. Ours also names and stores each stack; libdw only lists addresses.
 */
#include "collector/perf/ring.h"
#include "tests/unit/unwind/pair.h"
#include <fgtrace/base/units.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RING_SIZE ((size_t)8 << 20)
#define COPY_SIZE 65528
#define ROUNDS 5

struct snapshots {
	struct snapshot *items;
	size_t len, cap;
};

void fg_out_of_memory(size_t wanted)
{
	fprintf(stderr, "bench-unwind: cannot allocate %zu bytes\n", wanted);
	abort();
}

static void keep_samples(struct fg_ring *ring, const struct perf_event_attr *attr, uint32_t pid,
			 struct snapshots *snapshots)
{
	uint64_t scratch[65536 / sizeof(uint64_t)];
	fg_ring_begin(ring);
	for (const struct perf_event_header *header; (header = fg_ring_next(ring, scratch));) {
		struct fg_perf_record record;
		if (!fg_perf_decode(attr, header, header->size, &record) ||
		    record.type != PERF_RECORD_SAMPLE || record.pid != pid ||
		    record.sample.abi != PERF_SAMPLE_REGS_ABI_64 || !record.sample.stack_size)
			continue;
		size_t size = record.sample.stack_size;
		struct snapshot snapshot = { .stack = fg_alloc(size, 1), .size = size };
		memcpy(snapshot.stack, record.sample.stack, size);
		memcpy(snapshot.registers, record.sample.registers,
		       sizeof(uint64_t) * (size_t)__builtin_popcountll(attr->sample_regs_user));
		fg_vec_push(snapshots, snapshot);
	}
}

static bool open_ring(struct fg_ring *ring, const struct perf_event_attr *attr, uint32_t tid)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, tid, -1, -1, 0UL);
	if (fd < 0)
		return false;
	size_t page = (size_t)getpagesize();
	uint8_t *memory = mmap(NULL, page + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (memory == MAP_FAILED)
		return false;
	*ring = (struct fg_ring){ (void *)memory, memory + page, RING_SIZE };
	return true;
}

/* From the threads that the process has now. */
static void take_samples(uint32_t pid, uint64_t duration, struct snapshots *snapshots)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = FG_SECOND / 999,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = fg_arch_native()->sample_mask,
		.sample_stack_user = COPY_SIZE,
	};
	struct fg_proc_threads scan = { 0 };
	fg_proc_add_process("/proc", pid, &scan);
	FG_VEC(struct fg_ring) rings = { 0 };
	fg_vec_each(thread, &scan) {
		struct fg_ring ring;
		if (open_ring(&ring, &attr, thread->tid))
			fg_vec_push(&rings, ring);
		else
			perror("bench-unwind: a thread cannot be sampled");
	}
	uint64_t end = fg_clock_ns(CLOCK_MONOTONIC) + duration;
	while (rings.len && fg_clock_ns(CLOCK_MONOTONIC) < end) {
		usleep(20000);
		fg_vec_each(ring, &rings)
			keep_samples(ring, &attr, pid, snapshots);
	}
	fg_vec_each(ring, &rings)
		munmap(ring->page, (size_t)getpagesize() + RING_SIZE);
	fg_vec_deinit(&rings);
	fg_vec_deinit(&scan);
}

/* Microseconds for a stack. */
static double time_round(struct pair *pair, const struct snapshots *snapshots, bool ours)
{
	uint64_t start = fg_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	fg_vec_each(snapshot, snapshots) {
		if (ours)
			pair_unwind_ours(pair, snapshot);
		else
			pair_unwind_libdw(pair, snapshot);
	}
	return (double)(fg_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / 1e3 /
	       (double)snapshots->len;
}

static void print_times(struct pair *pair, const struct snapshots *snapshots, const char *label,
			int rounds)
{
	double ours = 0;
	double libdw = 0;
	for (int i = 0; i < rounds; i++) {
		ours += time_round(pair, snapshots, true) / rounds;
		libdw += time_round(pair, snapshots, false) / rounds;
	}
	printf("%s: ours %.2f us a stack, libdw %.2f us, ratio %.1f\n", label, ours, libdw,
	       libdw / ours);
}

static void print_agreement(struct pair *pair, const struct snapshots *snapshots)
{
	double shares[VERDICT_DIFFERENT + 1] = { 0 };
	size_t frames = 0;
	fg_vec_each(snapshot, snapshots) {
		shares[pair_compare(pair, snapshot)] += 100.0 / (double)snapshots->len;
		frames += pair->unwinder.frames.len;
	}
	printf("%zu stacks of %.1f frames: %.2f%% the same, %.2f%% where libdw stops short of our "
	       "root, %.2f%% different\n",
	       snapshots->len, (double)frames / (double)snapshots->len, shares[VERDICT_SAME],
	       shares[VERDICT_LIBDW_STOPS], shares[VERDICT_DIFFERENT]);
}

int main(int argc, char **argv)
{
	uint32_t pid = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;
	if (!pid || !fg_arch_native()) {
		fputs("usage: bench-unwind PID [SECONDS], on x86-64 or arm64\n", stderr);
		return 2;
	}
	struct snapshots snapshots = { 0 };
	take_samples(pid, (argc > 2 ? strtoul(argv[2], NULL, 10) : 3) * FG_SECOND, &snapshots);
	struct pair *pair = snapshots.len ? pair_create(pid) : NULL;
	int status = !pair;
	if (pair) {
		print_times(pair, &snapshots, "first round, loading tables and symbols", 1);
		print_times(pair, &snapshots, "later rounds", ROUNDS);
		print_agreement(pair, &snapshots);
		pair_destroy(pair);
	} else {
		fputs("bench-unwind: the process gave no samples, or cannot be read\n", stderr);
	}
	fg_vec_each(snapshot, &snapshots)
		free(snapshot->stack);
	fg_vec_deinit(&snapshots);
	return status;
}
