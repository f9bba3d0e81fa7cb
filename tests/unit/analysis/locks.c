#include "script.h"
#include "unit.h"

#define IDLING "worker;tpool::thread_pool_generic::get_task;pthread_cond_timedwait" FUTEX
#define ROW_LOCKING "row_search_mvcc;lock_wait;pthread_cond_timedwait" FUTEX

TEST(a_lock_is_one_row_for_each_process_and_address)
{
	SCRIPT(s, MS(100));
	uint32_t a = script_thread(&s, 1, 1, "a");
	uint32_t b = script_thread(&s, 1, 2, "b");
	uint32_t holder = script_thread(&s, 1, 3, "holder");
	uint32_t forked = script_thread(&s, 4, 4, "forked");
	WAIT(&s, a, 0, MS(3), "rare;pthread_mutex_lock" FUTEX, holder, "rare_unlock", 0x1000);
	WAIT(&s, forked, 0, MS(5), LOCKING, .futex = 0x1000);
	WAIT(&s, b, 0, MS(10), LOCKING, holder, UNLOCKING, 0x1000);
	WAIT(&s, b, MS(20), MS(30), LOCKING, holder, UNLOCKING, 0x1000);
	WAIT(&s, a, MS(20), MS(90), LOCKING, holder, UNLOCKING, 0x1000, .flags = FG_WAIT_CONTEXT);
	const struct fg_wait_report *report = script_finish(&s);

	assert_int_equal(report->locks.len, 2);
	const struct fg_lock *lock = report->locks.items;
	assert_int_equal(lock->address, 0x1000);
	assert_int_equal(lock->kind, FG_REASON_MUTEX);
	assert_int_equal(lock->ns, MS(23));
	assert_int_equal(lock->waits, 3);
	assert_int_equal(lock->threads, 2);
	assert_int_equal(lock->task, b);
	assert_int_equal(lock->stack, script_stack(&s, LOCKING));
	assert_int_equal(lock->waker_stack, script_stack(&s, UNLOCKING));
	assert_int_equal(lock[1].task, forked);
	assert_int_equal(lock[1].ns, MS(5));
}

TEST(a_row_lock_outranks_an_idle_pool_and_both_are_conditions)
{
	SCRIPT(s, MS(100));
	uint32_t committer = script_thread(&s, 1, 1, "committer");
	WAIT(&s, script_thread(&s, 1, 2, "a"), 0, MS(4), ROW_LOCKING, committer, "commit", 0x10);
	WAIT(&s, script_thread(&s, 1, 3, "b"), 0, MS(90), IDLING, committer, "submit", 0x20);
	const struct fg_wait_report *report = script_finish(&s);
	const struct fg_lock *locks = report->locks.items;
	assert_int_equal(locks[0].kind, FG_REASON_CONDITION);
	assert_int_equal(locks[0].held_up_ns, MS(4));
	assert_int_equal(locks[1].kind, FG_REASON_CONDITION);
	assert_int_equal(locks[1].verdict, FG_VERDICT_FOR_WORK);
	assert_int_equal(report->roots.len, 1);
	assert_int_equal(report->roots.items[0].caused_ns, MS(4));
}

TEST(ever_new_addresses_are_forgotten_and_counted_while_a_hot_lock_stays)
{
	SCRIPT(s, MS(100000));
	uint32_t a = script_thread(&s, 1, 1, "a");
	for (uint64_t i = 0; i < 20000; i++) {
		WAIT(&s, a, MS(2 * i), MS(2 * i + 1), LOCKING, .futex = 8);
		WAIT(&s, a, MS(2 * i + 1), MS(2 * i + 2), LOCKING, .futex = 64 * (i + 1));
	}
	const struct fg_wait_report *report = script_finish(&s);
	assert_in_range(report->locks.len, 1000, 2100);
	assert_int_equal(report->locks.items[0].ns, MS(20000));
	assert_int_equal(report->forgotten_lock_ns, MS(20000 - (report->locks.len - 1)));
	FG_AUTO_FREE char *text = script_text(&s, false);
	assert_contains(text, "too many to keep");
}

RUN_TESTS(cmocka_unit_test(a_lock_is_one_row_for_each_process_and_address),
	  cmocka_unit_test(a_row_lock_outranks_an_idle_pool_and_both_are_conditions),
	  cmocka_unit_test(ever_new_addresses_are_forgotten_and_counted_while_a_hot_lock_stays))
