#include "collector/unwind/arch.h"
#include "unit.h"
#include <string.h>

#define CODE(text) (const uint8_t *)(text), sizeof(text) - 1

static enum fg_call x86_call(const uint8_t *instruction, size_t size, int64_t *distance)
{
	uint8_t code[FG_CALL_SIZE];
	memset(code, 0x90, sizeof(code));
	memcpy(code + sizeof(code) - size, instruction, size);
	return fg_arch_x86_64.call_before(code, distance);
}

static enum fg_call arm_call(uint32_t instruction, int64_t *distance)
{
	const uint32_t code[] = { 0xd503201f, instruction };
	return fg_arch_arm64.call_before((const uint8_t *)code, distance);
}

TEST(x86_direct_calls_give_their_target)
{
	int64_t distance = 0;
	assert_int_equal(x86_call(CODE("\xe8\x10\x02\0\0"), &distance), FG_CALL_DIRECT);
	assert_int_equal(distance, 0x210);
	assert_int_equal(x86_call(CODE("\xe8\xfb\xff\xff\xff"), &distance), FG_CALL_DIRECT);
	assert_int_equal(distance, -5);
}

TEST(x86_indirect_calls_are_known_in_every_addressing_mode)
{
	static const struct {
		const uint8_t *bytes;
		size_t size;
	} calls[] = {
		{ CODE("\xff\xd0") },		  /* *%rax */
		{ CODE("\x41\xff\xd4") },	  /* *%r12 */
		{ CODE("\xff\x10") },		  /* *(%rax) */
		{ CODE("\xff\x50\x18") },	  /* *0x18(%rax) */
		{ CODE("\xff\x14\x24") },	  /* *(%rsp) */
		{ CODE("\xff\x54\x24\x08") },	  /* *8(%rsp) */
		{ CODE("\xff\x90\0\1\0\0") },	  /* *0x100(%rax) */
		{ CODE("\xff\x15\0\1\0\0") },	  /* *0x100(%rip) */
		{ CODE("\xff\x14\xc5\0\1\0\0") }, /* *0x100(,%rax,8) */
		{ CODE("\xff\x94\x24\0\1\0\0") }, /* *0x100(%rsp) */
	};
	int64_t distance;
	fg_array_each(call, calls)
		assert_int_equal(x86_call(call->bytes, call->size, &distance), FG_CALL_INDIRECT);
}

TEST(x86_jumps_and_earlier_calls_are_not_calls)
{
	int64_t distance;
	assert_int_equal(x86_call(CODE("\xe9\x10\0\0\0"), &distance), FG_CALL_NONE);
	assert_int_equal(x86_call(CODE("\xff\xe0"), &distance), FG_CALL_NONE);
	assert_int_equal(x86_call(CODE("\xff\x25\0\1\0\0"), &distance), FG_CALL_NONE);
	assert_int_equal(x86_call(CODE("\xff\xd0\x90"), &distance), FG_CALL_NONE);
	assert_int_equal(x86_call(CODE("\xe8\x10\0\0\0\x90"), &distance), FG_CALL_NONE);
}

TEST(x86_prologues_give_the_size_of_their_locals)
{
	assert_int_equal(fg_arch_x86_64.locals_size(CODE("\x55\x48\x89\xe5\x48\x83\xec\x28")), 40);
	assert_int_equal(fg_arch_x86_64.locals_size(CODE("\x55\x48\x81\xec\x60\x02\0\0")), 608);
	assert_int_equal(fg_arch_x86_64.locals_size(CODE("\x55\x48\x81\xec\x60\x02")), 0);
	assert_int_equal(fg_arch_x86_64.locals_size(CODE("\x55\x48\x89\xe5\x5d\xc3")), 0);
}

TEST(arm64_direct_calls_give_their_target)
{
	int64_t distance = 0;
	assert_int_equal(arm_call(0x94000004, &distance), FG_CALL_DIRECT);
	assert_int_equal(distance, 12);
	assert_int_equal(arm_call(0x97ffffff, &distance), FG_CALL_DIRECT);
	assert_int_equal(distance, -8);
	assert_int_equal(arm_call(0x96000000, &distance), FG_CALL_DIRECT);
	assert_int_equal(distance, -(INT64_C(1) << 27) - 4);
}

TEST(arm64_indirect_calls_are_told_from_branches)
{
	static const uint32_t blr_blraa_blrabz[] = { 0xd63f0020, 0xd73f0822, 0xd63f0c3f };
	static const uint32_t b_br_ret_braa[] = { 0x14000004, 0xd61f0020, 0xd65f03c0, 0xd71f0822 };
	int64_t distance;
	fg_array_each(call, blr_blraa_blrabz)
		assert_int_equal(arm_call(*call, &distance), FG_CALL_INDIRECT);
	fg_array_each(branch, b_br_ret_braa)
		assert_int_equal(arm_call(*branch, &distance), FG_CALL_NONE);
}

#define SETS_FRAME_POINTER(code)                                                                   \
	fg_arch_x86_64.sets_frame_pointer((const uint8_t *)(code), sizeof(code) - 1)

TEST(x86_tells_a_frame_record_from_a_pointer_to_locals)
{
	/* push %rbp; xor %eax, %eax; mov %rsp, %rbp */
	assert_true(SETS_FRAME_POINTER("\x55\x31\xc0\x48\x89\xe5"));
	/* push %rbp; sub $32, %rsp; mov %rsp, %rbp */
	assert_false(SETS_FRAME_POINTER("\x55\x48\x83\xec\x20\x48\x89\xe5"));
	/* mov %rbp, 16(%rsp); lea 16(%rsp), %rbp */
	assert_true(SETS_FRAME_POINTER("\x48\x89\x6c\x24\x10\x48\x8d\x6c\x24\x10"));
	/* mov %rbp, 16(%rsp); lea 32(%rsp), %rbp */
	assert_false(SETS_FRAME_POINTER("\x48\x89\x6c\x24\x10\x48\x8d\x6c\x24\x20"));
}

RUN_TESTS(cmocka_unit_test(x86_tells_a_frame_record_from_a_pointer_to_locals),
	  cmocka_unit_test(x86_direct_calls_give_their_target),
	  cmocka_unit_test(x86_indirect_calls_are_known_in_every_addressing_mode),
	  cmocka_unit_test(x86_jumps_and_earlier_calls_are_not_calls),
	  cmocka_unit_test(x86_prologues_give_the_size_of_their_locals),
	  cmocka_unit_test(arm64_direct_calls_give_their_target),
	  cmocka_unit_test(arm64_indirect_calls_are_told_from_branches))
