#include "walk.h"

#define PROLOGUE_SIZE 128
/* The registers that a function saves lie between its locals and its frame record. */
#define SAVED_REGISTERS_SIZE 128
#define RECORDS_AS_PROOF 8
#define LARGEST_STUB 24
#define LARGEST_GUESSED_FRAME 512
#define STACK_ALIGNMENT 16

enum evidence {
	NO_CALL,
	CALL_ELSEWHERE, /* a direct call to some other function, which may have jumped here */
	CALL_UNKNOWN,	/* an indirect call, or nothing to compare a direct one with */
	CALL_HERE,
};

static enum evidence weigh_call(struct fg_walk *walk, const struct fg_site *callee,
				uint64_t return_address)
{
	const struct fg_mapping *mapping =
		fg_tasks_mapping(walk->rules->tasks, walk->process, return_address - 1);
	if (!mapping || fg_image_is_jit(mapping->image))
		return NO_CALL;
	uint64_t offset = return_address - mapping->start + mapping->offset;
	uint8_t code[FG_CALL_SIZE];
	int64_t distance = 0;
	if (offset < sizeof(code) ||
	    !fg_image_read(mapping->image, offset - sizeof(code), code, sizeof(code)))
		return NO_CALL;
	enum fg_call call = walk->arch->call_before(code, &distance);
	if (call != FG_CALL_DIRECT)
		return call == FG_CALL_NONE ? NO_CALL : CALL_UNKNOWN;

	uint64_t start;
	uint64_t end;
	if (fg_image_is_jit(callee->mapping->image) ||
	    !fg_image_function(callee->mapping->image, callee->offset, &start, &end))
		return CALL_UNKNOWN;
	bool here =
		mapping->image == callee->mapping->image && offset + (uint64_t)distance == start;
	return here ? CALL_HERE : CALL_ELSEWHERE;
}

bool fg_guess_is_frameless(const struct fg_walk *walk)
{
	uint64_t start;
	uint64_t end;
	bool has_link_register = walk->arch->has_link_register;
	/* Where sp can be searched for, nameless code is not trusted: the PLT's head pushes. */
	if (!fg_image_function(walk->site.mapping->image, walk->site.offset, &start, &end))
		return !has_link_register;
	return start == walk->site.offset || (has_link_register && end - start <= LARGEST_STUB);
}

/* A link register goes stale only by a call from the function, and then it points into that. */
static bool link_is_fresh(const struct fg_walk *walk, uint64_t link)
{
	const struct fg_mapping *mapping = walk->site.mapping;
	uint64_t offset = link - 1 - mapping->start + mapping->offset;
	uint64_t start;
	uint64_t end;
	return !fg_image_function(mapping->image, walk->site.offset, &start, &end) ||
	       offset < start || offset >= end;
}

bool fg_guess_is_caller(struct fg_walk *walk, uint64_t return_address)
{
	if (fg_image_is_jit(walk->site.mapping->image))
		return false;
	enum evidence evidence = weigh_call(walk, &walk->site, return_address);
	if (walk->arch->has_link_register)
		return evidence != NO_CALL && link_is_fresh(walk, return_address);
	/* Further into a function, a word on top of the stack could be a stale one. */
	return evidence == CALL_HERE || (evidence == CALL_UNKNOWN && fg_guess_is_frameless(walk));
}

static bool sp_fits(struct fg_walk *walk, uint64_t sp, enum evidence least)
{
	const struct fg_frame_rule *rule = walk->site.rule;
	struct fg_stack_copy copy = walk->copy;
	uint64_t address;
	return fg_stack_read(&copy, sp + (uint64_t)((int64_t)rule->cfa_offset + rule->return_at),
			     &address) &&
	       weigh_call(walk, &walk->site, address & walk->arch->address_mask) >= least;
}

/*
 * Where a frame record is at the bottom of a frame, it does not tell where the caller's begins.
 * The caller's own record does, if it has one; but it may have saved the register as any other.
 */
bool fg_guess_stack_pointer(struct fg_walk *walk, uint64_t floor, uint64_t *sp)
{
	static const enum evidence standards[] = { CALL_HERE, CALL_ELSEWHERE };
	const struct fg_arch *arch = walk->arch;
	const struct fg_frame_rule *rule = walk->site.rule;
	uint64_t by_record = walk->registers.values[arch->fp] -
			     (uint64_t)((int64_t)rule->cfa_offset + rule->fp_at);
	bool has_record = rule->keeps_chain && fg_register_known(&walk->registers, arch->fp) &&
			  by_record >= floor;
	fg_array_each(least, standards) {
		*sp = by_record;
		if (has_record && sp_fits(walk, *sp, *least))
			return true;
		for (*sp = floor; *sp - floor < LARGEST_GUESSED_FRAME; *sp += STACK_ALIGNMENT)
			if (sp_fits(walk, *sp, *least))
				return true;
	}
	*sp = by_record;
	return has_record;
}

static uint64_t locals_size(const struct fg_walk *walk)
{
	struct fg_image *image = walk->site.mapping->image;
	uint64_t start;
	uint64_t end;
	uint8_t code[PROLOGUE_SIZE];
	if (fg_image_is_jit(image) || !fg_image_function(image, walk->site.offset, &start, &end))
		return 0;
	size_t size = fg_min(sizeof(code), walk->site.offset - start);
	return fg_image_read(image, start, code, size) ? walk->arch->locals_size(code, size) : 0;
}

/* A stale record, or a lone return address, soon leads to something that is no record. */
static bool chain_holds(struct fg_walk *walk, uint64_t fp)
{
	struct fg_stack_copy copy = walk->copy;
	struct fg_site site = walk->site;
	for (int i = 0; i < RECORDS_AS_PROOF; i++) {
		uint64_t next;
		uint64_t address;
		if (!fg_stack_read(&copy, fp, &next) || !fg_stack_read(&copy, fp + 8, &address))
			return copy.was_full;
		address &= walk->arch->address_mask;
		bool called = weigh_call(walk, &site, address) != NO_CALL;
		if (!fg_rules_find(walk->rules, walk->process, address - 1, &site))
			return false;
		fg_rules_read(walk->rules, &site);
		/* Generated code cannot be read, and a signal handler is not called. */
		if (fg_image_is_jit(site.mapping->image) || site.rule->signal)
			return true;
		if (!called || !site.rule->keeps_chain || site.rule->kind != FG_RULE_SIMPLE)
			return called || site.rule->kind == FG_RULE_NONE;
		if (next <= fp || next % 8)
			return false;
		fp = next;
	}
	return true;
}

static bool scan(struct fg_walk *walk, uint64_t from, uint64_t size, enum evidence least,
		 uint64_t *fp)
{
	struct fg_stack_copy copy = walk->copy;
	uint64_t address;
	for (*fp = from; *fp - from < size && fg_stack_read(&copy, *fp + 8, &address); *fp += 8)
		if (weigh_call(walk, &walk->site, address & walk->arch->address_mask) >= least &&
		    chain_holds(walk, *fp))
			return true;
	return false;
}

/*
 * /proc gives a blocked thread's sp and pc only. The frame record is a word before a return
 * address; but locals that were never written hold stale ones, so the search begins above them.
 */
bool fg_guess_frame_pointer(struct fg_walk *walk, uint64_t *fp)
{
	const struct fg_arch *arch = walk->arch;
	if (!fg_register_known(&walk->registers, arch->sp) || arch->is_narrow)
		return false;
	uint64_t sp = walk->registers.values[arch->sp];
	uint64_t locals = locals_size(walk);
	return scan(walk, sp + locals, SAVED_REGISTERS_SIZE, CALL_HERE, fp) ||
	       scan(walk, sp + locals, SAVED_REGISTERS_SIZE, CALL_ELSEWHERE, fp) ||
	       scan(walk, sp, UINT64_MAX, CALL_HERE, fp);
}
