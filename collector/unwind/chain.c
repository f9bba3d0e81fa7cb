#include "walk.h"

bool fg_walk_visit(struct fg_walk *walk, uint64_t address)
{
	if (!fg_rules_find(walk->rules, walk->process, address, &walk->site))
		return false;
	fg_vec_push(walk->frames, walk->site.rule->location);
	return true;
}

/*
 * For a walk that can go no further: whether the last frames are those that threads begin with.
 * The C library calls main() from a function that has neither a frame pointer nor a symbol.
 */
static bool ends_near_root(struct fg_walk *walk, bool callee_near_root)
{
	if (!walk->site.rule)
		return false;
	if (callee_near_root || walk->site.rule->near_the_root)
		return true;
	fg_rules_read(walk->rules, &walk->site);
	return walk->site.rule->kind == FG_RULE_ROOT;
}

static void visit_leaf(struct fg_walk *walk, uint64_t address)
{
	if (!fg_walk_visit(walk, address))
		fg_vec_push(walk->frames,
			    fg_profile_marker(walk->rules->tasks->profile, FG_MARKER_UNKNOWN));
}

static uint64_t call_site(const struct fg_walk *walk, uint64_t return_address)
{
	const struct fg_arch *arch = walk->arch;
	return (arch ? return_address & arch->address_mask : return_address) - 1;
}

static bool is_near_root(const struct fg_walk *walk)
{
	return walk->site.rule && walk->site.rule->near_the_root;
}

/* Whether the frame certainly has no record, so that the chain skips its caller or goes astray. */
static bool breaks_chain(struct fg_walk *walk)
{
	fg_rules_read(walk->rules, &walk->site);
	const struct fg_frame_rule *rule = walk->site.rule;
	return rule->kind == FG_RULE_SIMPLE && rule->from_eh_frame && !rule->keeps_chain;
}

bool fg_walk_chain_skips_caller(struct fg_walk *walk)
{
	return walk->chain_size > 1 &&
	       fg_rules_find(walk->rules, walk->process, walk->chain[0], &walk->site) &&
	       breaks_chain(walk);
}

enum fg_ending fg_walk_chain(struct fg_walk *walk)
{
	if (!walk->chain_size)
		return FG_ENDING_BROKEN;
	visit_leaf(walk, walk->chain[0]);
	bool callee_near_root = false;
	size_t at = 1;
	/* Past the last real frame the chain has junk, which ends at the first that is not code. */
	for (; at < walk->chain_size; at++) {
		bool near_root = is_near_root(walk);
		if (!fg_walk_visit(walk, call_site(walk, walk->chain[at])))
			break;
		callee_near_root = near_root;
		if (breaks_chain(walk))
			break;
	}
	if (ends_near_root(walk, callee_near_root))
		return FG_ENDING_ROOT;
	return at == walk->chain_size && walk->chain_was_full ? FG_ENDING_TRUNCATED
							      : FG_ENDING_BROKEN;
}

enum fg_ending fg_walk_rest_of_chain(struct fg_walk *walk, size_t from)
{
	bool callee_near_root = false;
	for (size_t at = from; at < walk->chain_size && walk->site.rule->keeps_chain; at++) {
		bool near_root = is_near_root(walk);
		if (!fg_walk_visit(walk, call_site(walk, walk->chain[at])))
			break;
		callee_near_root = near_root;
		fg_rules_read(walk->rules, &walk->site);
	}
	return ends_near_root(walk, callee_near_root) ? FG_ENDING_ROOT : FG_ENDING_TRUNCATED;
}

enum fg_ending fg_walk_branches(struct fg_walk *walk, const struct perf_branch_entry *branches,
				size_t count, size_t depth)
{
	if (!count)
		return fg_walk_chain(walk);
	visit_leaf(walk, walk->chain_size ? walk->chain[0] : branches[0].to);
	bool callee_near_root = false;
	/* `from` is the call itself, so nothing is taken off it. */
	for (size_t i = 0; i < count; i++) {
		callee_near_root = is_near_root(walk);
		visit_leaf(walk, branches[i].from);
	}
	if (ends_near_root(walk, callee_near_root))
		return FG_ENDING_ROOT;
	bool full = depth ? count >= depth : count == 16 || count == 32;
	return full ? FG_ENDING_TRUNCATED : FG_ENDING_BROKEN;
}
