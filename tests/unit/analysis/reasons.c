#include "script.h"
#include "unit.h"
#include <fgtrace/base/text.h>

#define CONDITION ";pthread_cond_timedwait;__futex_abstimed_wait_common" FUTEX

static const struct example {
	const char *stack;
	enum fg_ending ending;
	const char *wanted;
	enum fg_state state;
} examples[] = {
	{ "|SyS_epoll_wait;ep_poll;schedule_hrtimeout_range", FG_ENDING_THREAD,
	  "poll waiting-for-work" },
	{ "|el0_svc;__arm64_sys_ppoll;do_sys_poll", FG_ENDING_OPEN, "poll waiting-for-work" },
	{ "main;epoll_wait", FG_ENDING_UNSEEN, "poll waiting-for-work" },
	{ "|SYSC_accept4;inet_csk_accept", FG_ENDING_OPEN, "accept waiting-for-work" },
	{ "|hrtimer_nanosleep", FG_ENDING_OPEN, "sleep waiting-for-work" },
	{ "|pipe_read;pipe_wait", FG_ENDING_THREAD, "read waiting-for-work" },
	{ "|anon_pipe_read", FG_ENDING_OPEN, "read waiting-for-work" },
	{ "|tcp_recvmsg;sk_wait_data", FG_ENDING_THREAD, "read waiting-for-work" },
	{ "|tty_read;n_tty_read", FG_ENDING_OPEN, "read waiting-for-work" },
	{ "|kernel_wait4;do_wait", FG_ENDING_THREAD, "child waiting-for-work" },
	{ "|do_sigtimedwait", FG_ENDING_OPEN, "signal waiting-for-work" },
	{ "|pipe_write;pipe_wait", FG_ENDING_THREAD, "write held-up" },
	{ "|anon_pipe_read;handle_mm_fault;io_schedule", FG_ENDING_UNSEEN, "page-fault held-up" },
	{ "|tcp_recvmsg;__lock_sock", FG_ENDING_THREAD, "kernel-lock held-up" },
	{ SYNCING, FG_ENDING_UNSEEN, "disk held-up", FG_STATE_UNINTERRUPTIBLE },
	{ "|some_driver;msleep", FG_ENDING_TIMER, "uninterruptible held-up",
	  FG_STATE_UNINTERRUPTIBLE },
	{ "|some_driver", FG_ENDING_THREAD, "unknown unclear" },
	{ LOCKING, FG_ENDING_OPEN, "mutex held-up" },
	{ "get_task;pthread_mutex_lock" FUTEX, FG_ENDING_THREAD, "mutex held-up" },
	{ "pthread_rwlock_wrlock|do_futex;futex_wait_queue_me", FG_ENDING_THREAD,
	  "rwlock held-up" },
	{ "main;pthread_join;__futex_abstimed_wait_common" FUTEX, FG_ENDING_THREAD,
	  "join waiting-for-work" },
	{ "main;syscall|futex_do_wait", FG_ENDING_THREAD, "futex held-up" },
	{ "main;syscall|futex_do_wait", FG_ENDING_TIMER, "futex waiting-for-work" },
	{ "main;syscall|futex_do_wait", FG_ENDING_OPEN, "futex unclear" },
	{ "runtime.stopm;runtime.notesleep;runtime.futex" FUTEX, FG_ENDING_THREAD,
	  "pool waiting-for-work" },
	{ "worker_main;do_command;lock_wait" CONDITION, FG_ENDING_THREAD, "program-lock held-up" },
	{ "lock_wait" CONDITION, FG_ENDING_TIMER, "program-lock held-up" },
	{ "lock_wait_timeout_thread" CONDITION, FG_ENDING_TIMER, "condition waiting-for-work" },
	{ "tpool::thread_pool_generic::get_task" CONDITION, FG_ENDING_THREAD,
	  "pool waiting-for-work" },
	{ "loop" CONDITION, FG_ENDING_OPEN, "condition waiting-for-work" },
	{ "loop" CONDITION, FG_ENDING_THREAD, "condition unclear" },
};

TEST(each_wait_gets_its_reason_and_verdict)
{
	fg_array_each(example, examples) {
		SCRIPT(s, MS(10));
		uint32_t waker = script_thread(&s, 1, 1, "waker");
		WAIT(&s, script_thread(&s, 1, 2, "a"), 0, MS(10), example->stack,
		     example->ending == FG_ENDING_THREAD ? waker : 0,
		     example->ending == FG_ENDING_TIMER ? TIMER : NULL,
		     .flags = example->ending == FG_ENDING_OPEN ? FG_WAIT_OPEN_END : 0,
		     .state = example->state);
		const struct fg_long_wait *wait = script_finish(&s)->longest.items;
		FG_AUTO_FREE char *got =
			fg_format("%s: %s %s", example->stack, fg_reason_name(wait->reason),
				  fg_verdict_name(wait->verdict));
		FG_AUTO_FREE char *wanted = fg_format("%s: %s", example->stack, example->wanted);
		assert_string_equal(got, wanted);
		assert_int_equal(wait->ending, example->ending);
	}
}

TEST(a_name_that_comes_after_the_wait_still_decides_it)
{
	SCRIPT(s, MS(1000));
	uint32_t a = script_thread(&s, 1, 1, "a");
	uint32_t b = script_thread(&s, 1, 2, "b");
	for (uint64_t i = 0; i < 500; i++)
		WAIT(&s, a, MS(i), MS(i + 1), "nameless" CONDITION, b, "commit");
	uint32_t location = s.profile.stacks.items[script_stack(&s, "nameless")].location;
	uint32_t inlined = fg_profile_intern(&s.profile, "lock_wait");
	fg_profile_name(&s.profile, location, fg_profile_intern(&s.profile, "update"), 0,
			&(struct fg_ids){ &inlined, 1 });
	const struct fg_wait_report *report = script_finish(&s);
	assert_int_equal(report->roots.len, 1);
	assert_int_equal(report->roots.items[0].caused_ns, MS(500));
}

TEST(network_work_on_the_way_out_of_a_timer_interrupt_is_the_network)
{
	SCRIPT(s, MS(10));
	WAIT(&s, script_thread(&s, 1, 1, "a"), 0, MS(1), READING, 0,
	     "|asm_sysvec_apic_timer_interrupt;irq_exit_rcu;net_rx_action;try_to_wake_up");
	assert_int_equal(script_finish(&s)->longest.items[0].ending, FG_ENDING_NETWORK);
}

RUN_TESTS(cmocka_unit_test(each_wait_gets_its_reason_and_verdict),
	  cmocka_unit_test(a_name_that_comes_after_the_wait_still_decides_it),
	  cmocka_unit_test(network_work_on_the_way_out_of_a_timer_interrupt_is_the_network))
