#include "walk.h"

#define PROLOGUE_SIZE 128
/* The registers that a function saves lie between its locals and its frame record. */
#define SAVED_REGISTERS_SIZE 128

enum evidence {
	NO_CALL,
	CALL_ELSEWHERE, /* a direct call to some other function, which may have jumped here */
	CALL_UNKNOWN,	/* an indirect call, or nothing to compare a direct one with */
	CALL_HERE,
};

static enum evidence weigh_call(struct fg_walk *walk, uint64_t return_address)
{
	const struct fg_site *callee = &walk->site;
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
	enum fg_call call = walk->rules->arch->call_before(code, &distance);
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

bool fg_guess_is_caller(struct fg_walk *walk, uint64_t return_address)
{
	struct fg_image *image = walk->site.mapping->image;
	if (fg_image_is_jit(image))
		return false;
	enum evidence evidence = weigh_call(walk, return_address);
	if (evidence != CALL_UNKNOWN)
		return evidence == CALL_HERE;
	/* In a known function it could be a stale word; nameless scraps of code have no frames. */
	uint64_t start;
	uint64_t end;
	return !fg_image_function(image, walk->site.offset, &start, &end) ||
	       start == walk->site.offset;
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
	return fg_image_read(image, start, code, size) ? walk->rules->arch->locals_size(code, size)
						       : 0;
}

static bool scan(struct fg_walk *walk, uint64_t from, uint64_t size, enum evidence least,
		 uint64_t *fp)
{
	struct fg_stack_copy copy = walk->copy;
	uint64_t address;
	for (*fp = from; *fp - from < size && fg_stack_read(&copy, *fp + 8, &address); *fp += 8)
		if (weigh_call(walk, address & walk->rules->arch->address_mask) >= least)
			return true;
	return false;
}

/*
 * /proc gives a blocked thread's sp and pc only. The frame record is a word before a return
 * address; but locals that were never written hold stale ones, so the search begins above them.
 */
bool fg_guess_frame_pointer(struct fg_walk *walk, uint64_t *fp)
{
	const struct fg_arch *arch = walk->rules->arch;
	if (!fg_register_known(&walk->registers, arch->sp))
		return false;
	uint64_t sp = walk->registers.values[arch->sp];
	uint64_t locals = locals_size(walk);
	return scan(walk, sp, locals + SAVED_REGISTERS_SIZE, CALL_HERE, fp) ||
	       scan(walk, sp + locals, SAVED_REGISTERS_SIZE, CALL_ELSEWHERE, fp) ||
	       scan(walk, sp, UINT64_MAX, CALL_HERE, fp);
}
