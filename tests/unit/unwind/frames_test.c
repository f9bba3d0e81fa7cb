/*
 * Frames carry the stack pointers that the compiler says they had.
 */
#include "sampler.h"
#include "tests/workloads/workload.h"
#include "unit.h"
#include <unistd.h>

#define SAMPLES 200
#define MOST_BRANCHES 32

/* Each function's sp is the CFA of the one that it calls. */
static volatile uint64_t sp_of_outer, sp_of_middle;

static FRAME void inner(void)
{
	sp_of_middle = (uintptr_t)__builtin_dwarf_cfa();
	burn(100);
}

static FRAME void middle(void)
{
	sp_of_outer = (uintptr_t)__builtin_dwarf_cfa();
	inner();
}

static FRAME void outer(void)
{
	middle();
}

/* As a processor with branch records would have sampled it: calls, and no copy. */
static void unwind_by_branches(struct pair *pair, const struct snapshot *snapshot)
{
	pair_unwind_libdw(pair, snapshot);
	struct perf_branch_entry branches[MOST_BRANCHES] = { { .to = pair->addresses.items[0] } };
	size_t count = fg_min(pair->addresses.len - 1, MOST_BRANCHES);
	for (size_t i = 0; i < count; i++)
		branches[i].from = pair->addresses.items[i + 1];
	struct fg_perf_record record = {
		.sample = { .abi = PERF_SAMPLE_REGS_ABI_64,
			    .register_mask = fg_arch_native()->sample_mask,
			    .registers = snapshot->registers,
			    .branches = branches,
			    .branch_count = count },
	};
	fg_unwind_sample(&pair->unwinder, pair->process, &record, false, FG_FOR_SAMPLE);
}

static void assert_stack_pointers(bool by_branches)
{
	FG_AUTO_FREE struct snapshot *snapshots = sample_self(outer, SAMPLES);
	struct pair *pair = pair_create((uint32_t)getpid());
	assert_non_null(pair);
	const struct fg_user_frames *frames = &pair->unwinder.user_frames;
	size_t checked = 0;
	for (size_t i = 0; i < SAMPLES; i++) {
		if (by_branches)
			unwind_by_branches(pair, &snapshots[i]);
		else
			pair_unwind_ours(pair, &snapshots[i]);
		if (frames->len < 3 ||
		    !fg_text_equal(fg_profile_function(&pair->profile, frames->items[0].location),
				   "inner"))
			continue;
		/* Without a copy, nothing leads past a frame that is based on fp. */
		const uint64_t expected[] = { sp_of_middle, sp_of_outer };
		bool known = true;
		for (size_t at = 0; at < FG_COUNT(expected); at++) {
			known &= !by_branches ||
				 frames->items[at].rule->cfa_register == fg_arch_native()->sp;
			assert_int_equal(frames->items[at + 1].sp, known ? expected[at] : 0);
		}
		checked++;
	}
	pair_destroy(pair);
	assert_in_range(checked, SAMPLES / 10, SAMPLES);
}

TEST(frames_from_a_copy_have_their_stack_pointers)
{
	assert_stack_pointers(false);
}

TEST(frames_from_a_list_of_calls_get_theirs_from_the_rules)
{
	assert_stack_pointers(true);
}

RUN_TESTS(cmocka_unit_test(frames_from_a_copy_have_their_stack_pointers),
	  cmocka_unit_test(frames_from_a_list_of_calls_get_theirs_from_the_rules))
