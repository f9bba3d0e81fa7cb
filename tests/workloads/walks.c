/*
 * Stacks that can mislead a walk into passing over a frame, or into stopping short of the root:
 * "workload-walks MODE MILLISECONDS". It is built with frame pointers and without.
 */
#include "workload.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#define OTHER_STACK_SIZE 65536
#define TURNS 2000000

static long run_ms;

/* Each counts its first argument down. Those with a second argument call it instead. */
void without_record(long turns);
void without_table(long turns);
void with_wrong_table(long turns);
void with_subroutine(long turns);
void calls_without_table(long turns, void (*callee)(long));
/* Their tables find the CFA in a register that callees may change; must keep; and in memory. */
void cfa_in_scratch_register(long turns);
void cfa_in_saved_register(long turns);
void cfa_in_memory(long turns);
extern const char unlinked_code[], unlinked_code_end[];

#define FUNCTION(name, code)                                                                       \
	".globl " #name "\n.type " #name ", %function\n" #name ":\n" code "\n.size " #name         \
	", . - " #name "\n"
#define TABLED(code) ".cfi_startproc\n" code "\n.cfi_endproc"

/* clang-format off */
#if defined(__aarch64__)
#define COUNT "1: subs x0, x0, #1; b.ne 1b\n"
#define CALL_UNLINKED "stp x29, x30, [sp, #-16]!; blr x1; ldp x29, x30, [sp], #16; ret"
#define ZERO_WHERE_TABLE_POINTS                                                                    \
	"stp xzr, xzr, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -8\n" COUNT           \
	"add sp, sp, #16; ret"
#define SUBROUTINE COUNT "ret"
#define CFA_IN(reg, callee) \
	"stp " reg ", x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset " reg ", -16\n" \
	".cfi_offset x30, -8; mov " reg ", sp; .cfi_def_cfa_register " reg "\n" \
	"sub sp, sp, #256; bl " callee "; mov sp, " reg "; .cfi_def_cfa_register sp\n" \
	"ldp " reg ", x30, [sp], #16; .cfi_def_cfa_offset 0; .cfi_restore x30; ret"
#define SCRATCH "x9"
#define SAVED "x24"
#define REUSE_SAVED \
	"stp x24, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x24, -16\n" \
	".cfi_offset x30, -8; mov x24, #7; bl without_record\n" \
	"ldp x24, x30, [sp], #16; .cfi_def_cfa_offset 0; .cfi_restore x30; ret"
/* The CFA is *(sp + 8). */
#define CFA_IN_MEMORY \
	"mov x9, sp; stp xzr, x9, [sp, #-64]!; .cfi_escape 0x0f, 3, 0x8f, 8, 0x06\n" COUNT \
	"mov sp, x9; .cfi_def_cfa sp, 0; ret"
#else
#define COUNT "1: dec %rdi; jnz 1b\n"
#define CALL_UNLINKED "push %rbp; call *%rsi; pop %rbp; ret"
#define ZERO_WHERE_TABLE_POINTS "push $0\n" COUNT "pop %rax; ret"
#define SUBROUTINE "push $0; .cfi_def_cfa_offset 16; call 1f; pop %rax; ret\n" COUNT "ret"
#define CFA_IN(reg, callee) \
	"push " reg "; .cfi_def_cfa_offset 16; .cfi_offset " reg ", -16\n" \
	"mov %rsp, " reg "; .cfi_def_cfa_register " reg "; sub $256, %rsp; and $-128, %rsp\n" \
	"call " callee "; mov " reg ", %rsp; .cfi_def_cfa_register %rsp\n" \
	"pop " reg "; .cfi_def_cfa_offset 8; ret"
#define SCRATCH "%rax"
#define SAVED "%r14"
#define REUSE_SAVED \
	"push %r14; .cfi_def_cfa_offset 16; .cfi_offset %r14, -16; mov $7, %r14\n" \
	"call without_record; pop %r14; .cfi_def_cfa_offset 8; ret"
/* The CFA is *(sp - 8) + 8, in the red zone. As in OpenSSL's SHA-512, the frame has that word too. */
#define CFA_IN_MEMORY \
	"mov %rsp, %rax; .cfi_def_cfa_register %rax; sub $256, %rsp; and $-128, %rsp\n" \
	"mov %rax, 24(%rsp); mov %rax, -8(%rsp); .cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n" \
	"xor %eax, %eax\n" COUNT "mov -8(%rsp), %rsp; .cfi_def_cfa %rsp, 8; ret"
#endif

__asm__(".pushsection .text\n.balign 16\n"
	FUNCTION(without_record, TABLED(COUNT "ret"))
	FUNCTION(without_table, COUNT "ret")
	FUNCTION(with_wrong_table, TABLED(ZERO_WHERE_TABLE_POINTS))
	FUNCTION(with_subroutine, TABLED(SUBROUTINE))
	FUNCTION(calls_without_table, CALL_UNLINKED)
	FUNCTION(cfa_in_scratch_register, TABLED(CFA_IN(SCRATCH, "without_record")))
	FUNCTION(cfa_in_saved_register, TABLED(CFA_IN(SAVED, "reuses_saved_register")))
	FUNCTION(reuses_saved_register, TABLED(REUSE_SAVED))
	FUNCTION(cfa_in_memory, TABLED(CFA_IN_MEMORY))
	".globl unlinked_code, unlinked_code_end\n"
	"unlinked_code: " CALL_UNLINKED "\nunlinked_code_end:\n"
	".popsection");
/* clang-format on */

void must(bool worked, const char *what)
{
	if (!worked) {
		perror(what);
		exit(1);
	}
}

static FRAME bool has_time(void)
{
	return clock() / (CLOCKS_PER_SEC / 1000) < run_ms;
}

/* The call in it gives it a frame record wherever the compiler makes those. */
static FRAME void work(long turns)
{
	burn(turns / 1000);
	has_time();
}

static FRAME void repeat(void (*leaf)(long))
{
	while (has_time())
		leaf(TURNS);
}

static FRAME void no_record(void)
{
	repeat(without_record);
}

static FRAME void no_table(void)
{
	repeat(without_table);
}

static FRAME void wrong_table(void)
{
	repeat(with_wrong_table);
}

static FRAME void subroutine(void)
{
	repeat(with_subroutine);
}

static FRAME void unusual_cfas(void)
{
	while (has_time()) {
		cfa_in_scratch_register(TURNS);
		cfa_in_saved_register(TURNS);
		cfa_in_memory(TURNS);
	}
}

static FRAME void hidden_caller(void (*middle)(long, void (*)(long)))
{
	while (has_time())
		middle(TURNS, work);
}

static FRAME void untabled_middle(void)
{
	hidden_caller(calls_without_table);
}

/* Like a Java method by default, the code saves the frame pointer and does not set it. */
static FRAME void generated_middle(void)
{
	size_t size = (size_t)(unlinked_code_end - unlinked_code);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(code != MAP_FAILED, "mmap");
	memcpy(code, unlinked_code, size);
	__builtin___clear_cache(code, code + size);
	must(mprotect(code, size, PROT_READ | PROT_EXEC) == 0, "mprotect");
	hidden_caller((void (*)(long, void (*)(long)))code);
}

/* The pages between its frame and the rest of the stack have never been touched. */
static FRAME void beyond_alloca(size_t size, long rounds)
{
	volatile char *buffer = __builtin_alloca(size);
	buffer[0] = 1;
	while (rounds-- && has_time())
		burn(TURNS / 1000);
}

static FRAME void *shallow_then_deep(void *unused UNUSED)
{
	for (long rounds = 0; has_time(); rounds++) {
		work(TURNS);
		beyond_alloca(20000, rounds > 20);
	}
	return NULL;
}

static FRAME void thread_alloca(void)
{
	pthread_t thread;
	must(pthread_create(&thread, NULL, shallow_then_deep, NULL) == 0, "pthread_create");
	pthread_join(thread, NULL);
}

/* musl has no makecontext(). */
#if defined(__GLIBC__)
static FRAME void in_coroutine(void)
{
	repeat(work);
}

static FRAME void coroutine(void)
{
	static char stack[OTHER_STACK_SIZE];
	ucontext_t caller;
	ucontext_t callee;
	must(getcontext(&callee) == 0, "getcontext");
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	callee.uc_link = &caller;
	makecontext(&callee, in_coroutine, 0);
	must(swapcontext(&caller, &callee) == 0, "swapcontext");
}
#endif

static FRAME void on_other_stack(int signal UNUSED, siginfo_t *info UNUSED, void *context UNUSED)
{
	repeat(work);
}

static FRAME void interrupted(void)
{
	raise(SIGUSR1);
}

static FRAME void signal_stack(void)
{
	static char stack[OTHER_STACK_SIZE];
	struct sigaction action = { .sa_sigaction = on_other_stack,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	must(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL) == 0,
	     "sigaltstack");
	sigaction(SIGUSR1, &action, NULL);
	interrupted();
}

static volatile bool handled;

static FRAME void handle_signal(int signal UNUSED)
{
	repeat(work);
	handled = true;
}

static FRAME void wait_for_signal(void)
{
	while (!handled)
		burn(1);
}

static FRAME void same_stack(void)
{
	sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = handle_signal }, NULL);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
	wait_for_signal();
}

static const struct {
	const char *name;
	void (*run)(void);
} modes[] = {
	{ "no-record", no_record },
	{ "no-table", no_table },
	{ "wrong-table", wrong_table },
	{ "subroutine", subroutine },
	{ "unusual-cfas", unusual_cfas },
	{ "untabled-middle", untabled_middle },
	{ "generated-middle", generated_middle },
	{ "thread-alloca", thread_alloca },
#if defined(__GLIBC__)
	{ "coroutine", coroutine },
#endif
	{ "signal", same_stack },
	{ "signal-stack", signal_stack },
};

int main(int argc, char **argv)
{
	run_ms = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	/* A huge page would bring in the untouched pages too. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (run_ms && strcmp(argv[1], "alloca") == 0) {
		/* The deep half is first, before any whole stack has been seen. */
		run_ms /= 2;
		beyond_alloca(200000, -1);
		run_ms *= 2;
		repeat(work);
		return 0;
	}
	for (size_t i = 0; run_ms && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	}
	fputs("usage: workload-walks MODE MILLISECONDS\n", stderr);
	return 2;
}
