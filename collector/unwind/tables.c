#include "walk.h"

/* A loop in the tables must end somewhere. A full copy holds 4,095 frames. */
#define MOST_FRAMES 8192

/* Where the walk stands, beyond its registers. */
struct position {
	uint64_t pc;
	bool interrupted; /* pc is the next instruction, not a return address; all registers hold */
	uint64_t first_fp;
	uint64_t sp_floor; /* the stack only grows toward the root */
};

/* In an epilogue, the tables still place a register below sp though it has been popped. */
static void restore(struct fg_walk *walk, unsigned number, uint64_t cfa, int32_t at)
{
	uint64_t address = cfa + (uint64_t)(int64_t)at;
	uint64_t value;
	if (at == FG_NOT_SAVED || address < walk->copy.base)
		return;
	if (fg_stack_read(&walk->copy, address, &value))
		fg_register_set(&walk->registers, number, value);
	else
		fg_register_forget(&walk->registers, number);
}

static void keep_only(struct fg_registers *registers, const struct fg_arch *arch)
{
	registers->known &= UINT64_C(1) << arch->fp | UINT64_C(1) << arch->spare;
}

static bool step_simply(struct fg_walk *walk, const struct fg_frame_rule *rule,
			struct position *position)
{
	const struct fg_arch *arch = walk->arch;
	struct fg_registers *registers = &walk->registers;
	uint64_t cfa;
	if (fg_register_known(registers, rule->cfa_register))
		cfa = registers->values[rule->cfa_register];
	else if (rule->cfa_register != arch->sp ||
		 !fg_guess_stack_pointer(walk, position->sp_floor, &cfa))
		return false;
	cfa += (uint64_t)(int64_t)rule->cfa_offset;
	if (rule->return_at != FG_NOT_SAVED) {
		if (!fg_stack_read(&walk->copy, cfa + (uint64_t)(int64_t)rule->return_at,
				   &position->pc))
			return false;
	} else if (arch->has_link_register && fg_register_known(registers, arch->return_address)) {
		position->pc = registers->values[arch->return_address];
	} else {
		return false;
	}
	restore(walk, arch->fp, cfa, rule->fp_at);
	restore(walk, arch->spare, cfa, rule->spare_at);
	keep_only(registers, arch);
	fg_register_set(registers, arch->sp, cfa);
	return true;
}

static bool step_generally(struct fg_walk *walk, const struct fg_frame_rule *rule,
			   struct position *position)
{
	const struct fg_arch *arch = walk->arch;
	fg_register_set(&walk->registers, arch->pc, position->pc);
	struct fg_expression_context context = { &walk->registers, &walk->copy };
	Dwarf_Op *ops;
	size_t count;
	bool is_value;
	if (dwarf_frame_cfa(rule->frame, &ops, &count) != 0 ||
	    !fg_expression_evaluate(&context, ops, count, &context.cfa, &is_value))
		return false;

	struct fg_registers caller = walk->registers;
	keep_only(&caller, arch);
	fg_register_set(&caller, arch->sp, context.cfa);
	unsigned column = (unsigned)dwarf_frame_info(rule->frame, NULL, NULL, NULL);
	for (unsigned number = 0; number < FG_MOST_REGISTERS; number++) {
		Dwarf_Op room[3];
		uint64_t value;
		if (dwarf_frame_register(rule->frame, (int)number, room, &ops, &count) != 0)
			continue;
		if (!count && number == column && arch->has_link_register &&
		    fg_register_known(&walk->registers, number))
			fg_register_set(&caller, number, walk->registers.values[number]);
		else if (count && fg_expression_evaluate(&context, ops, count, &value, &is_value) &&
			 (is_value || fg_stack_read(&walk->copy, value, &value)))
			fg_register_set(&caller, number, value);
	}
	if (!fg_register_known(&caller, column))
		return false;
	position->pc = caller.values[column];
	walk->registers = caller;
	return true;
}

static bool step_by_frame_pointer(struct fg_walk *walk, struct position *position)
{
	const struct fg_arch *arch = walk->arch;
	struct fg_registers *registers = &walk->registers;
	uint64_t fp = registers->values[arch->fp];
	uint64_t next_fp;
	uint64_t word = fg_word_size(arch);
	if (!fg_register_known(registers, arch->fp) || fp % word || fp < position->sp_floor ||
	    !fg_stack_read(&walk->copy, fp, &next_fp) ||
	    !fg_stack_read(&walk->copy, fp + word, &position->pc))
		return false;
	registers->known = 0;
	fg_register_set(registers, arch->fp, next_fp);
	position->sp_floor = fp + 2 * word;
	if (!arch->has_link_register)
		fg_register_set(registers, arch->sp, fp + 2 * word);
	return true;
}

static bool step_out_of_signal(struct fg_walk *walk, struct position *position)
{
	const struct fg_arch *arch = walk->arch;
	if (!fg_register_known(&walk->registers, arch->sp))
		return false;
	uint64_t at = walk->registers.values[arch->sp] + arch->signal_registers_at;
	struct fg_registers saved = { 0 };
	for (unsigned number = 0; number <= arch->pc; number++, at += 8) {
		uint64_t value;
		if (!fg_stack_read(&walk->copy, at, &value))
			return false;
		fg_register_set(&saved, number, value);
	}
	walk->registers = saved;
	position->pc = saved.values[arch->pc];
	return true;
}

/* Whether the function has already put its link register in a frame record. */
static bool has_saved_link(const struct fg_walk *walk, uint64_t link)
{
	const struct fg_arch *arch = walk->arch;
	struct fg_stack_copy copy = walk->copy;
	uint64_t saved;
	return fg_register_known(&walk->registers, arch->fp) &&
	       fg_stack_read(&copy, walk->registers.values[arch->fp] + 8, &saved) &&
	       !((saved ^ link) & arch->address_mask);
}

/* A stub, or a function that has built no frame: the return address is where the call left it. */
static bool step_out_of_stub(struct fg_walk *walk, struct position *position)
{
	const struct fg_arch *arch = walk->arch;
	struct fg_registers *registers = &walk->registers;
	uint64_t sp = registers->values[arch->sp];
	uint64_t address = registers->values[arch->return_address];
	if (arch->has_link_register ? !fg_register_known(registers, arch->return_address)
				    : !fg_stack_read(&walk->copy, sp, &address))
		return false;
	if ((arch->has_link_register && has_saved_link(walk, address)) ||
	    !fg_guess_is_caller(walk, address & arch->address_mask))
		return false;
	position->pc = address;
	keep_only(registers, arch);
	if (!arch->has_link_register)
		fg_register_set(registers, arch->sp, sp + fg_word_size(arch));
	else if (fg_guess_is_frameless(walk))
		fg_register_set(registers, arch->sp, sp);
	return true;
}

static bool step(struct fg_walk *walk, struct position *position)
{
	const struct fg_arch *arch = walk->arch;
	const struct fg_frame_rule *rule = walk->site.rule;
	struct fg_registers *registers = &walk->registers;
	uint64_t fp;
	bool needs_fp = rule->keeps_chain &&
			(rule->kind != FG_RULE_SIMPLE || rule->cfa_register == arch->fp);
	if (rule->kind == FG_RULE_NONE && position->interrupted && step_out_of_stub(walk, position))
		return true;
	if (needs_fp && !fg_register_known(registers, arch->fp) && !walk->copy.overran &&
	    fg_guess_frame_pointer(walk, &fp))
		fg_register_set(registers, arch->fp, fp);
	if (rule->kind == FG_RULE_SIMPLE)
		return step_simply(walk, rule, position);
	if (rule->kind == FG_RULE_GENERAL)
		return step_generally(walk, rule, position);
	if (rule->kind == FG_RULE_SIGNAL)
		return step_out_of_signal(walk, position);
	return step_by_frame_pointer(walk, position);
}

/* The index in the kernel's chain of the return address in the frame record at `fp`; or 0. */
static size_t place_in_chain(struct fg_walk *walk, uint64_t first_fp, uint64_t fp)
{
	uint64_t at = first_fp;
	for (size_t index = 1; index < walk->chain_size; index++) {
		if (at == fp)
			return index;
		if (!fg_stack_read(&walk->copy, at, &at))
			break;
	}
	return 0;
}

/* The walk can go no further in the copy. The kernel's chain may: it read the real stack. */
static enum fg_ending finish(struct fg_walk *walk, const struct position *position)
{
	const struct fg_arch *arch = walk->arch;
	const struct fg_frame_rule *rule = walk->site.rule;
	bool has_fp = fg_register_known(&walk->registers, arch->fp);
	uint64_t fp = walk->registers.values[arch->fp];
	/* A copy also ends at a page that was never touched, as in a large unused buffer. */
	bool cut = walk->copy.overran && (walk->copy.was_full || rule->kind != FG_RULE_NONE);
	size_t index =
		rule->keeps_chain && has_fp ? place_in_chain(walk, position->first_fp, fp) : 0;
	if (index && fg_walk_rest_of_chain(walk, index) == FG_ENDING_ROOT)
		return FG_ENDING_ROOT;
	if (rule->kind == FG_RULE_NONE && rule->near_the_root)
		return FG_ENDING_ROOT;
	return cut || (index && walk->chain_was_full) ? FG_ENDING_TRUNCATED : FG_ENDING_BROKEN;
}

enum fg_ending fg_walk_tables(struct fg_walk *walk)
{
	const struct fg_arch *arch = walk->arch;
	const struct fg_registers *registers = &walk->registers;
	struct position position = { registers->values[arch->pc], true, registers->values[arch->fp],
				     walk->copy.base };
	if (!fg_walk_visit(walk, position.pc)) {
		walk->chain_size = fg_min(walk->chain_size, 1);
		return fg_walk_chain(walk);
	}
	for (size_t count = 1; count < MOST_FRAMES; count++) {
		fg_rules_read(walk->rules, &walk->site);
		const struct fg_frame_rule *rule = walk->site.rule;
		if (rule->kind == FG_RULE_ROOT)
			return FG_ENDING_ROOT;
		if (!step(walk, &position))
			return finish(walk, &position);
		position.pc &= arch->address_mask;
		if (!position.pc && (rule->kind != FG_RULE_NONE || rule->near_the_root))
			return FG_ENDING_ROOT;
		if (fg_register_known(registers, arch->sp)) {
			if (registers->values[arch->sp] < position.sp_floor && !rule->signal)
				return FG_ENDING_BROKEN;
			position.sp_floor = registers->values[arch->sp];
		}
		position.interrupted = rule->signal;
		if (!fg_walk_visit(walk, position.pc - !position.interrupted))
			return rule->near_the_root ? FG_ENDING_ROOT : FG_ENDING_BROKEN;
	}
	return FG_ENDING_TRUNCATED;
}
