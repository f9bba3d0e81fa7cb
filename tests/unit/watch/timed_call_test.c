#include "unit.h"
#include <fgtrace/base/timed_call.h>
#include <fgtrace/base/units.h>
#include <stdatomic.h>
#include <unistd.h>

#define BRIEFLY FG_MS
#define FOR_LONG (60 * FG_SECOND)

/* Calls wait at it until it is opened. */
struct gate {
	atomic_bool open;
	atomic_uint destroyed;
};

struct visit {
	struct fg_timed_call call;
	struct gate *gate; /* or NULL */
};

static void pass_gate(struct fg_timed_call *call)
{
	const struct gate *gate = fg_container_of(call, struct visit, call)->gate;
	while (gate && !gate->open)
		usleep(1000);
}

static void destroy_visit(struct fg_timed_call *call)
{
	struct visit *visit = fg_container_of(call, struct visit, call);
	if (visit->gate)
		visit->gate->destroyed++;
	free(visit);
}

static bool run(struct fg_timed_calls *timed_calls, uint64_t subject, struct gate *gate)
{
	struct visit *visit = fg_new(struct visit);
	*visit = (struct visit){
		.call = { .run = pass_gate, .destroy = destroy_visit, .subject = subject },
		.gate = gate,
	};
	bool returned = fg_call_with_timeout(timed_calls, &visit->call, gate ? BRIEFLY : FOR_LONG);
	if (returned)
		free(visit);
	return returned;
}

static bool runs_in_the_end(struct fg_timed_calls *timed_calls, uint64_t subject)
{
	for (int i = 0; i < 10000; i++, usleep(1000))
		if (run(timed_calls, subject, NULL))
			return true;
	return false;
}

static void open_gate(struct gate *gate, unsigned waiting)
{
	gate->open = true;
	while (gate->destroyed < waiting)
		usleep(1000);
}

TEST(calls_run_again_however_many_slow_ones_have_returned)
{
	FG_AUTO(fg_timed_calls_deinit) struct fg_timed_calls timed_calls = { 0 };
	for (int i = 0; i < 20; i++) {
		struct gate gate = { 0 };
		assert_false(run(&timed_calls, 1, &gate));
		open_gate(&gate, 1);
		assert_true(run(&timed_calls, 1, NULL));
	}
}

TEST(subjects_that_stay_stuck_are_not_asked_again_and_others_are)
{
	FG_AUTO(fg_timed_calls_deinit) struct fg_timed_calls timed_calls = { 0 };
	struct gate gate = { 0 };
	for (uint64_t subject = 1; subject <= 12; subject++) {
		assert_false(run(&timed_calls, subject, &gate));
		assert_true(runs_in_the_end(&timed_calls, 100));
		assert_false(run(&timed_calls, subject, NULL));
	}
	open_gate(&gate, 12);
	assert_true(run(&timed_calls, 1, NULL));
}

RUN_TESTS(cmocka_unit_test(calls_run_again_however_many_slow_ones_have_returned),
	  cmocka_unit_test(subjects_that_stay_stuck_are_not_asked_again_and_others_are))
