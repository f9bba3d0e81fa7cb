#include "expression.h"
#include <dwarf.h>

#define DEEPEST 16

struct machine {
	uint64_t stack[DEEPEST];
	size_t depth;
	bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < DEEPEST)
		machine->stack[machine->depth++] = value;
	else
		machine->failed = true;
}

static uint64_t pop(struct machine *machine)
{
	if (machine->depth)
		return machine->stack[--machine->depth];
	machine->failed = true;
	return 0;
}

static void push_register(struct machine *machine, const struct fg_registers *registers,
			  uint64_t number, uint64_t offset)
{
	if (number < FG_MOST_REGISTERS && fg_register_known(registers, (unsigned)number))
		push(machine, registers->values[number] + offset);
	else
		machine->failed = true;
}

static uint64_t combine(struct machine *machine, uint8_t atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	default:
		machine->failed = true;
		return 0;
	}
}

static void run(struct machine *machine, const struct fg_expression_context *context,
		const Dwarf_Op *op, bool *is_value)
{
	uint8_t atom = op->atom;
	uint64_t value = 0;
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		push(machine, (uint64_t)atom - DW_OP_lit0);
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		push(machine, op->number);
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		push_register(machine, context->registers, (uint64_t)atom - DW_OP_breg0,
			      op->number);
	} else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
		push_register(machine, context->registers, op->number,
			      atom == DW_OP_bregx ? op->number2 : 0);
		*is_value = atom == DW_OP_regx;
	} else if (atom == DW_OP_call_frame_cfa) {
		push(machine, context->cfa);
	} else if (atom == DW_OP_plus_uconst) {
		push(machine, pop(machine) + op->number);
	} else if (atom == DW_OP_deref) {
		machine->failed |= !fg_stack_read(context->copy, pop(machine), &value);
		push(machine, value);
	} else if (atom == DW_OP_dup) {
		value = pop(machine);
		push(machine, value);
		push(machine, value);
	} else if (atom == DW_OP_drop) {
		pop(machine);
	} else if (atom == DW_OP_stack_value) {
		*is_value = true;
	} else if (atom != DW_OP_nop) {
		value = pop(machine);
		push(machine, combine(machine, atom, pop(machine), value));
	}
}

bool fg_expression_evaluate(const struct fg_expression_context *context, const Dwarf_Op *ops,
			    size_t count, uint64_t *result, bool *is_value)
{
	struct machine machine = { .depth = 0 };
	*is_value = false;
	for (size_t i = 0; i < count && !machine.failed; i++)
		run(&machine, context, &ops[i], is_value);
	*result = pop(&machine);
	return !machine.failed;
}
