#include "in_kernel.h"

bool fg_kernel_walk_read(const struct fg_perf_sample *sample, struct fg_kernel_walk *result)
{
	struct fg_cursor raw = fg_cursor_over(sample->raw, sample->raw_size);
	fg_cursor_bytes(&raw, FG_BPF_PAYLOAD_SIZE);
	const void *head = fg_cursor_bytes(&raw, sizeof(result->head));
	if (!head)
		return false;
	memcpy(&result->head, head, sizeof(result->head));
	result->frames =
		fg_cursor_bytes(&raw, (uint64_t)result->head.frame_count * sizeof(uint64_t) +
					      result->head.copy_size);
	return result->frames && result->head.address_space;
}

static bool fits(int64_t distance)
{
	return distance >= 0 && distance % 8 == 0 && distance / 8 <= FG_BPF_RULE_MOST_WORDS;
}

/* How far below the CFA a register is saved: 0 if it is not, and -1 if no rule can say. */
static int64_t distance_below(int32_t at)
{
	if (at == FG_NOT_SAVED)
		return 0;
	return at < 0 ? -(int64_t)at : -1;
}

static uint64_t encode(const struct fg_arch *arch, const struct fg_frame_rule *rule)
{
	if (rule->kind == FG_RULE_ROOT)
		return FG_BPF_RULE_ROOT;
	int64_t return_below = distance_below(rule->return_at);
	int64_t fp_below = distance_below(rule->fp_at);
	bool from_sp = rule->cfa_register == arch->sp;
	if (rule->kind != FG_RULE_SIMPLE || (!from_sp && rule->cfa_register != arch->fp) ||
	    !fits(rule->cfa_offset) || !fits(return_below) || !fits(fp_below) ||
	    (!return_below && !arch->has_link_register))
		return FG_BPF_RULE_UNFIT;
	return fg_bpf_rule(from_sp ? FG_BPF_RULE_FROM_SP : FG_BPF_RULE_FROM_FP,
			   (uint64_t)rule->cfa_offset, (uint64_t)return_below, (uint64_t)fp_below);
}

/* The key of a way is cleared while its rule changes, so that a reader seldom pairs them wrongly.
 */
void fg_teach_kernel(const struct fg_walk *walk, const struct fg_site *site)
{
	const struct fg_mapping *mapping = site->mapping;
	uint64_t key = fg_bpf_rule_key(walk->address_space_in_kernel,
				       mapping->start + site->offset - mapping->offset);
	uint64_t rule = encode(walk->arch, site->rule);
	volatile struct fg_bpf_rule_set *set = &walk->kernel_rules[fg_bpf_rule_set_of(key)];
	size_t way = 0;
	while (way < FG_BPF_RULE_WAYS && set->keys[way] != key && set->keys[way])
		way++;
	/* Of a full set, which one gives way depends on all four, so two do not take turns for
	 * ever. */
	if (way == FG_BPF_RULE_WAYS)
		way = fg_bpf_mix(key ^ set->keys[0] ^ set->keys[1] ^ set->keys[2] ^ set->keys[3]) %
		      FG_BPF_RULE_WAYS;
	if (set->keys[way] == key && set->rules[way] == rule)
		return;
	__atomic_store_n(&set->keys[way], 0, __ATOMIC_RELEASE);
	__atomic_store_n(&set->rules[way], rule, __ATOMIC_RELEASE);
	__atomic_store_n(&set->keys[way], key, __ATOMIC_RELEASE);
}

static uint64_t frame_at(const struct fg_kernel_walk *walked, size_t index)
{
	uint64_t address;
	memcpy(&address, walked->frames + index * sizeof(address), sizeof(address));
	return address;
}

/* Returns how many frames it has added, and the hash of the rules by which it left each. */
static size_t add_frames(struct fg_walk *walk, const struct fg_kernel_walk *walked, uint64_t *hash)
{
	*hash = 0;
	if (!fg_walk_visit(walk, frame_at(walked, 0)))
		return 0;
	size_t count = 1;
	for (; count < walked->head.frame_count; count++) {
		*hash = fg_bpf_mix(*hash ^ encode(walk->arch, walk->site.rule));
		if (!fg_walk_return(walk, frame_at(walked, count), FG_ENDING_ROOT))
			break;
	}
	return count;
}

/* For fg_walk_tables_from(). A frame that saves fp without making a record breaks the chain. */
static size_t place_in_chain(const struct fg_walk *walk, const struct fg_kernel_walk *walked)
{
	size_t index = 1 + walk->chain_has_caller;
	const struct fg_user_frame *frame =
		fg_vec_last(walk->frames) + 1 - walked->head.frame_count;
	for (size_t i = 1; i < walked->head.frame_count; i++, frame++) {
		if (frame->rule->frame_pointer == FG_FP_SET)
			index = fg_walk_next_in_chain(walk, index, frame_at(walked, i));
		else if (frame->rule->fp_at != FG_NOT_SAVED)
			index = 0;
	}
	return index;
}

/* Only the sampled address is certain. The rules that led on from it are put right. */
static enum fg_ending disbelieve(struct fg_walk *walk, const struct fg_kernel_walk *walked,
				 size_t first_frame)
{
	for (size_t i = 0; i < walked->head.frame_count; i++) {
		struct fg_site site = { 0 };
		if (fg_rules_find(walk->rules, walk->process, frame_at(walked, i) - (i > 0), &site))
			fg_teach_kernel(walk, &site);
	}
	walk->frames->len = first_frame;
	walk->site = walk->callee = (struct fg_site){ 0 };
	fg_walk_visit_or_mark(walk, frame_at(walked, 0));
	return FG_ENDING_BROKEN;
}

enum fg_ending fg_walk_after_kernel(struct fg_walk *walk, const struct fg_kernel_walk *walked)
{
	const struct fg_bpf_walk *head = &walked->head;
	size_t first_frame = walk->frames->len;
	/* The kernel has these rules already. */
	struct fg_bpf_rule_set *kernel_rules = fg_steal(walk->kernel_rules);
	uint64_t hash;
	size_t count = add_frames(walk, walked, &hash);
	walk->kernel_rules = kernel_rules;
	if (!count || hash != head->rules_hash)
		return disbelieve(walk, walked, first_frame);
	if (count < head->frame_count)
		return fg_roots_complete(walk) ? FG_ENDING_ROOT : FG_ENDING_BROKEN;

	if (head->last_rule != FG_BPF_RULE_ROOT || walk->site.rule->kind != FG_RULE_ROOT)
		fg_teach_kernel(walk, &walk->site);
	walk->registers.known = 0;
	fg_register_set(&walk->registers, walk->arch->sp, head->sp);
	fg_register_set(&walk->registers, walk->arch->fp, head->fp);
	walk->copy = (struct fg_stack_copy){
		.base = head->sp,
		.bytes = walked->frames + head->frame_count * sizeof(uint64_t),
		.size = head->copy_size,
		.was_full = head->copy_was_cut,
	};
	return fg_walk_tables_from(walk, frame_at(walked, count - 1), place_in_chain(walk, walked));
}
