#include "collector/unwind/expression.h"
#include "unit.h"
#include <dwarf.h>

#define BASE 0x7000
#define CFA 0x9000
#define OPS(...) (Dwarf_Op[]){ __VA_ARGS__ }, FG_COUNT(((Dwarf_Op[]){ __VA_ARGS__ }))

struct outcome {
	bool worked, is_value, overran;
	uint64_t result;
};

/* Only registers 7 (sp) and 16 (pc) are known. */
static struct outcome evaluate_at(uint64_t pc, const Dwarf_Op *ops, size_t count)
{
	static const uint64_t words[] = { 11, 22, 33 };
	struct fg_stack_copy copy = { BASE, (const uint8_t *)words, sizeof(words) };
	struct fg_registers registers = { 0 };
	fg_register_set(&registers, 7, BASE);
	fg_register_set(&registers, 16, pc);
	struct fg_expression_context context = { &registers, &copy, CFA };
	struct outcome outcome = { 0 };
	outcome.worked =
		fg_expression_evaluate(&context, ops, count, &outcome.result, &outcome.is_value);
	outcome.overran = copy.overran;
	return outcome;
}

static uint64_t value_of(const Dwarf_Op *ops, size_t count)
{
	struct outcome outcome = evaluate_at(0, ops, count);
	assert_true(outcome.worked);
	return outcome.result;
}

static bool fails(const Dwarf_Op *ops, size_t count)
{
	return !evaluate_at(0, ops, count).worked;
}

TEST(a_plt_stub_has_one_more_word_after_its_push)
{
	for (uint64_t at = 0; at < 16; at++) {
		struct outcome outcome = evaluate_at(
			0x1020 + at, OPS({ DW_OP_breg7, 8 }, { DW_OP_breg16 }, { DW_OP_lit15 },
					 { DW_OP_and }, { DW_OP_lit11 }, { DW_OP_ge },
					 { DW_OP_lit3 }, { DW_OP_shl }, { DW_OP_plus }));
		assert_true(outcome.worked);
		assert_int_equal(outcome.result, BASE + (at < 11 ? 8 : 16));
	}
}

TEST(operators_take_their_operands_in_order_and_compare_with_sign)
{
	static const struct {
		uint8_t atom;
		int64_t a, b, result;
	} cases[] = {
		{ DW_OP_plus, 7, -2, 5 }, { DW_OP_minus, 7, 2, 5 }, { DW_OP_mul, 7, -2, -14 },
		{ DW_OP_and, 6, 3, 2 },	  { DW_OP_or, 6, 3, 7 },    { DW_OP_xor, 6, 3, 5 },
		{ DW_OP_shl, 3, 2, 12 },  { DW_OP_shl, 3, 64, 0 },  { DW_OP_shr, -1, 60, 15 },
		{ DW_OP_shr, 3, 64, 0 },  { DW_OP_ge, -1, 1, 0 },   { DW_OP_ge, 1, 1, 1 },
		{ DW_OP_gt, 1, -1, 1 },	  { DW_OP_gt, 1, 1, 0 },    { DW_OP_le, 1, 1, 1 },
		{ DW_OP_le, 1, -1, 0 },	  { DW_OP_lt, -1, 1, 1 },   { DW_OP_lt, 1, 1, 0 },
		{ DW_OP_eq, 4, 4, 1 },	  { DW_OP_ne, 4, 4, 0 },
	};
	fg_array_each(each, cases)
		assert_int_equal(value_of(OPS({ DW_OP_consts, (uint64_t)each->a },
					      { DW_OP_consts, (uint64_t)each->b }, { each->atom })),
				 each->result);
}

TEST(the_stack_can_be_rearranged)
{
	assert_int_equal(value_of(OPS({ DW_OP_lit3 }, { DW_OP_dup }, { DW_OP_mul })), 9);
	assert_int_equal(
		value_of(OPS({ DW_OP_lit3 }, { DW_OP_lit4 }, { DW_OP_drop }, { DW_OP_nop })), 3);
}

TEST(memory_is_read_from_the_copy_and_only_there)
{
	assert_int_equal(value_of(OPS({ DW_OP_breg7, 16 }, { DW_OP_deref })), 33);
	struct outcome beyond = evaluate_at(0, OPS({ DW_OP_breg7, 17 }, { DW_OP_deref }));
	assert_true(!beyond.worked && beyond.overran);
	struct outcome below = evaluate_at(0, OPS({ DW_OP_breg7, -UINT64_C(8) }, { DW_OP_deref }));
	assert_true(!below.worked && !below.overran);
}

TEST(a_value_is_told_from_an_address)
{
	struct outcome saved =
		evaluate_at(0, OPS({ DW_OP_call_frame_cfa }, { DW_OP_plus_uconst, 8 }));
	assert_true(saved.result == CFA + 8 && !saved.is_value);
	struct outcome computed =
		evaluate_at(0, OPS({ DW_OP_bregx, 7, 24 }, { DW_OP_stack_value }));
	assert_true(computed.result == BASE + 24 && computed.is_value);
	struct outcome moved = evaluate_at(0, OPS({ DW_OP_regx, 7 }));
	assert_true(moved.result == BASE && moved.is_value);
}

TEST(bad_expressions_fail)
{
	assert_true(fails(NULL, 0));
	assert_true(fails(OPS({ DW_OP_lit1 }, { DW_OP_plus })));
	assert_true(fails(OPS({ DW_OP_breg6 })));
	assert_true(fails(OPS({ DW_OP_bregx, (UINT64_C(1) << 32) + 7 })));
	assert_true(fails(OPS({ DW_OP_lit1 }, { DW_OP_lit1 }, { DW_OP_call2 })));
	Dwarf_Op pushes[100];
	fg_array_each(op, pushes)
		*op = (Dwarf_Op){ DW_OP_lit1 };
	assert_true(fails(pushes, FG_COUNT(pushes)));
}

RUN_TESTS(cmocka_unit_test(a_plt_stub_has_one_more_word_after_its_push),
	  cmocka_unit_test(operators_take_their_operands_in_order_and_compare_with_sign),
	  cmocka_unit_test(the_stack_can_be_rearranged),
	  cmocka_unit_test(memory_is_read_from_the_copy_and_only_there),
	  cmocka_unit_test(a_value_is_told_from_an_address), cmocka_unit_test(bad_expressions_fail))
