#include "arch.h"
#include <string.h>

enum {
	X0 = 0,
	X19 = 19,
	X29 = 29,
	X30 = 30,
	SP = 31,
	PC = 32
};

static const int8_t from_perf[] = { 0,	1,  2,	3,  4,	5,  6,	7,   8,	  9,  10,
				    11, 12, 13, 14, 15, 16, 17, 18,  19,  20, 21,
				    22, 23, 24, 25, 26, 27, 28, X29, X30, SP, PC };

static enum fg_call call_before(const uint8_t code[FG_CALL_SIZE], int64_t *distance)
{
	uint32_t instruction;
	memcpy(&instruction, code + FG_CALL_SIZE - 4, sizeof(instruction));
	if (instruction >> 26 == 0x25) { /* BL, with a signed count of words from itself */
		int64_t words = (int64_t)((instruction & 0x3ffffff) ^ 0x2000000) - 0x2000000;
		*distance = words * 4 - 4;
		return FG_CALL_DIRECT;
	}
	/* BLR, and its forms that authenticate. */
	return (instruction & 0xfefff000) == 0xd63f0000 ? FG_CALL_INDIRECT : FG_CALL_NONE;
}

/* Compilers put the frame record below the locals, so nothing is known to lie under it. */
static uint64_t locals_size(const uint8_t *code, size_t size)
{
	(void)code;
	(void)size;
	return 0;
}

const struct fg_arch fg_arch_arm64 = {
	.sample_mask = (UINT64_C(1) << FG_COUNT(from_perf)) - 1,
	.argument_mask = 1,
	.from_perf = from_perf,
	.perf_count = FG_COUNT(from_perf),
	.pc = PC,
	.sp = SP,
	.fp = X29,
	.return_address = X30,
	.spare = X19,
	.argument = X0,
	.has_link_register = true,
	.address_mask = (UINT64_C(1) << 48) - 1,
	.call_before = call_before,
	.locals_size = locals_size,
	.signal_return_code = 0xd4000001d2801168, /* mov x8, #__NR_rt_sigreturn; svc #0 */
	/* Past the siginfo, the ucontext's head and the fault address. */
	.signal_registers_at = 128 + 176 + 8,
};
