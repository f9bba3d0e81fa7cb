#include "sampler.h"
#include "unit.h"
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

#define ROOM 32768
#define RED_ZONE 128
#define INTERVAL_NS 97000

struct sampler {
	struct snapshot *snapshots;
	size_t wanted;
	_Atomic size_t taken;
	uint64_t top;
	timer_t timer;
};

/* Returns sp. */
static uint64_t pack_registers(const mcontext_t *machine, uint64_t *packed)
{
#if defined(__aarch64__)
	memcpy(packed, machine->regs, sizeof(machine->regs));
	packed[31] = machine->sp;
	packed[32] = machine->pc;
	return machine->sp;
#else
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, REG_R8,	 REG_R9,  REG_R10,
				     REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	fg_array_each(number, order)
		*packed++ = (uint64_t)machine->gregs[*number];
	return (uint64_t)machine->gregs[REG_RSP];
#endif
}

/* One shot at a time, so that the work goes on however slow the handler is. */
static void arm(const struct sampler *sampler)
{
	timer_settime(sampler->timer, 0, &(struct itimerspec){ .it_value.tv_nsec = INTERVAL_NS },
		      NULL);
}

/* It reads other functions' frames, with the sanitizer's red zones in them. */
__attribute__((no_sanitize("address"))) static void take(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	struct sampler *sampler = info->si_value.sival_ptr;
	struct snapshot *snapshot = &sampler->snapshots[sampler->taken];
	uint64_t sp = pack_registers(&((ucontext_t *)context)->uc_mcontext, snapshot->registers);
	snapshot->size = fg_min(sampler->top - sp, ROOM - RED_ZONE);
	snapshot->red_zone = RED_ZONE;
	for (ptrdiff_t i = -RED_ZONE; i < (ptrdiff_t)snapshot->size; i++)
		snapshot->stack[i] = ((const volatile uint8_t *)sp)[i];
	if (++sampler->taken < sampler->wanted)
		arm(sampler);
}

static uint64_t top_of_stack(void)
{
	pthread_attr_t attributes;
	void *bottom;
	size_t size;
	assert_int_equal(pthread_getattr_np(pthread_self(), &attributes), 0);
	assert_int_equal(pthread_attr_getstack(&attributes, &bottom, &size), 0);
	pthread_attr_destroy(&attributes);
	return (uintptr_t)bottom + size;
}

struct snapshot *sample_self(void (*work)(void), size_t count)
{
	struct snapshot *snapshots = fg_alloc(count, sizeof(*snapshots) + ROOM);
	for (size_t i = 0; i < count; i++)
		snapshots[i].stack = (uint8_t *)&snapshots[count] + i * ROOM + RED_ZONE;
	struct sampler sampler = { snapshots, count, .top = top_of_stack() };
	struct sigaction action = { .sa_sigaction = take, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGPROF,
				  .sigev_value.sival_ptr = &sampler };
	assert_int_equal(sigaction(SIGPROF, &action, NULL), 0);
	assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &sampler.timer), 0);
	arm(&sampler);
	while (sampler.taken < count)
		work();
	timer_delete(sampler.timer);
	return snapshots;
}
