/*
 * The model asks for smaller stack copies only while frame chains lead to the root.
 */
#include "collector/model.h"
#include "sampler.h"
#include "tests/workloads/workload.h"
#include "unit.h"
#include <unistd.h>

#define MANY 300

enum sample_kind {
	WHOLE_CHAIN,
	SHORT_CHAIN,
	SHORT_CHAIN_AND_COPY,
};

struct rig {
	struct snapshot *snapshot;
	struct pair *pair;
	struct fg_model model;
	struct fg_event_desc desc;
	struct fg_event_pacing pacing;
	struct fg_pacer pacer;
};

static FRAME void spin(void)
{
	burn(100);
}

static int set_up(void **state)
{
	struct rig *rig = *state = fg_new(struct rig);
	rig->snapshot = sample_self(spin, 1);
	rig->pair = pair_create((uint32_t)getpid());
	assert_non_null(rig->pair);
	pair_unwind_libdw(rig->pair, rig->snapshot);
	const struct fg_tasks *tasks = &rig->pair->tasks;
	rig->model.tasks =
		(struct fg_tasks){ "/proc", tasks->profile, tasks->symbols, tasks->filter };
	fg_model_init(&rig->model);
	rig->pacing.desc = &rig->desc;
	fg_vec_push(&rig->pacer.events, &rig->pacing);
	rig->model.pacer = &rig->pacer;
	rig->desc.attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN |
				     PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	rig->desc.attr.sample_regs_user = fg_arch_native()->sample_mask;
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;
	fg_model_deinit(&rig->model);
	fg_vec_deinit(&rig->pacer.events);
	pair_destroy(rig->pair);
	free(rig->snapshot);
	free(rig);
	return 0;
}

/* The samples have no weight, so the model needs no sink. Returns the size that it asks for. */
static uint32_t feed(struct rig *rig, enum sample_kind kind, int count)
{
	size_t chain_size = kind == WHOLE_CHAIN ? rig->pair->addresses.len : 1;
	size_t copy_size = kind == SHORT_CHAIN_AND_COPY ? 16 : rig->snapshot->size;
	FG_AUTO_FREE struct fg_entry *entry = fg_alloc(1, sizeof(*entry) + 65536);
	uint64_t *at = &entry->record[1];
	*at++ = (uint64_t)getpid() << 32 | (uint64_t)getpid();
	*at++ = chain_size + 1;
	*at++ = PERF_CONTEXT_USER;
	for (size_t i = 0; i < chain_size; i++)
		*at++ = rig->pair->addresses.items[i] + (i > 0);
	*at++ = PERF_SAMPLE_REGS_ABI_64;
	for (int i = 0; i < __builtin_popcountll(rig->desc.attr.sample_regs_user); i++)
		*at++ = rig->snapshot->registers[i];
	*at++ = copy_size;
	at = mempcpy(at, rig->snapshot->stack, copy_size);
	*at++ = copy_size;
	entry->size = (uint32_t)((size_t)(at - entry->record) * sizeof(*at));
	struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
					    (uint16_t)entry->size };
	memcpy(entry->record, &header, sizeof(header));
	entry->tag = FG_TAG_SAMPLE;
	entry->desc = &rig->desc;
	entry->layout = &rig->desc.attr;
	entry->copy_was_cut = kind == SHORT_CHAIN_AND_COPY;
	while (count--)
		fg_model_take(&rig->model, entry);
	return rig->pacing.enough_copy;
}

static void copies_shrink_after_many_whole_chains(void **state)
{
	assert_int_equal(feed(*state, WHOLE_CHAIN, 10), 0);
	assert_int_equal(feed(*state, WHOLE_CHAIN, MANY), 8192);
}

static void copies_stay_while_some_chains_stop_short(void **state)
{
	for (int i = 0; i < 10; i++) {
		assert_int_equal(feed(*state, WHOLE_CHAIN, MANY / 3), 0);
		assert_int_equal(feed(*state, SHORT_CHAIN, 1), 0);
	}
}

static void copies_grow_at_a_cut_stack_and_then_need_more_proof(void **state)
{
	assert_int_equal(feed(*state, WHOLE_CHAIN, MANY), 8192);
	assert_int_equal(feed(*state, SHORT_CHAIN_AND_COPY, 1), 0);
	assert_int_equal(feed(*state, WHOLE_CHAIN, MANY), 0);
	assert_int_equal(feed(*state, WHOLE_CHAIN, 3 * MANY), 8192);
}

static void a_size_that_the_user_chose_stays(void **state)
{
	((struct rig *)*state)->desc.fixed_copy = true;
	assert_int_equal(feed(*state, WHOLE_CHAIN, MANY), 0);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(RIGGED(copies_shrink_after_many_whole_chains),
	  RIGGED(copies_stay_while_some_chains_stop_short),
	  RIGGED(copies_grow_at_a_cut_stack_and_then_need_more_proof),
	  RIGGED(a_size_that_the_user_chose_stays))
