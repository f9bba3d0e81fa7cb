#include "unwind.h"
#include "in_kernel.h"
#include "own_work.h"

#define USUAL_LONGEST_CHAIN 127
/* What frame pointers miss of a whole stack: a leaf's caller, and a stub's. */
#define FRAMES_MISSED_BY_CHAIN 2

struct chain_part {
	const uint64_t *start;
	size_t size;
};

void fg_unwinder_init(struct fg_unwinder *unwinder, struct fg_tasks *tasks,
		      const struct fg_arch *arch)
{
	*unwinder = (struct fg_unwinder){
		.rules = { tasks, arch },
		.kernel = { tasks->profile, tasks->symbols },
		.longest_chain = USUAL_LONGEST_CHAIN,
	};
}

void fg_unwinder_deinit(struct fg_unwinder *unwinder)
{
	fg_rules_deinit(&unwinder->rules);
	fg_kernel_frames_deinit(&unwinder->kernel);
	fg_vec_deinit(&unwinder->user_frames);
	fg_vec_deinit(&unwinder->frames);
}

/* Only the markers tell the parts apart: junk past main() often looks like a kernel address. */
static void split_chain(const struct fg_perf_record *record, struct chain_part *kernel,
			struct chain_part *user)
{
	const struct fg_perf_sample *sample = &record->sample;
	struct chain_part other = { 0 };
	struct chain_part *part = &other;
	for (size_t i = 0; i < sample->chain_size; i++) {
		uint64_t word = sample->chain[i];
		if (word < (uint64_t)PERF_CONTEXT_MAX || part == user) {
			part->size++;
			continue;
		}
		part = word == (uint64_t)PERF_CONTEXT_USER ? user : &other;
		part = word == (uint64_t)PERF_CONTEXT_KERNEL ? kernel : part;
		*part = (struct chain_part){ &sample->chain[i + 1] };
	}
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	/* A guest's addresses mean nothing among the host's. */
	if (!kernel->size && !user->size && sample->ip && mode <= PERF_RECORD_MISC_USER)
		*(mode == PERF_RECORD_MISC_USER ? user : kernel) =
			(struct chain_part){ &sample->ip, 1 };
}

static void take_registers(const struct fg_arch *arch, const struct fg_perf_sample *sample,
			   struct fg_registers *registers)
{
	const uint64_t *value = sample->registers;
	registers->known = 0;
	for (uint64_t mask = sample->register_mask; mask; mask &= mask - 1, value++) {
		size_t index = (size_t)__builtin_ctzll(mask);
		if (index < arch->perf_count && arch->from_perf[index] >= 0)
			fg_register_set(registers, (unsigned)arch->from_perf[index], *value);
	}
}

static unsigned traits_of_frames(struct fg_unwinder *unwinder, size_t count)
{
	unsigned traits = 0;
	for (size_t i = 0; i < count; i++)
		traits |= fg_kernel_traits(&unwinder->kernel, unwinder->frames.items[i]);
	return traits;
}

static bool is_known(const struct fg_profile *profile, const struct fg_ids *frames)
{
	uint32_t stack = 0;
	for (size_t i = frames->len; i-- > 0;)
		if (!(stack = fg_profile_find_stack(profile, stack, frames->items[i])))
			return false;
	return true;
}

static void add_user_frames(struct fg_unwinder *unwinder)
{
	fg_vec_each(frame, &unwinder->user_frames)
		fg_vec_push(&unwinder->frames, frame->location);
}

static uint32_t intern_frames(struct fg_unwinder *unwinder, enum fg_ending ending)
{
	struct fg_profile *profile = unwinder->kernel.profile;
	if (!unwinder->frames.len)
		fg_vec_push(&unwinder->frames, fg_profile_marker(profile, FG_MARKER_NO_STACK));
	else if (ending != FG_ENDING_ROOT)
		fg_vec_push(&unwinder->frames,
			    fg_profile_marker(profile, ending == FG_ENDING_TRUNCATED
							       ? FG_MARKER_TRUNCATED
							       : FG_MARKER_BROKEN));
	if (unwinder->frames_if_new && unwinder->frames.len > unwinder->frames_if_new + 1 &&
	    !is_known(profile, &unwinder->frames)) {
		unwinder->frames.len = unwinder->frames_if_new;
		fg_vec_push(&unwinder->frames, fg_profile_marker(profile, FG_MARKER_TRUNCATED));
	}
	uint32_t stack = 0;
	for (size_t i = unwinder->frames.len; i-- > 0;)
		stack = fg_profile_stack(profile, stack, unwinder->frames.items[i]);
	return stack;
}

static uint64_t futex_address(const struct fg_arch *arch, unsigned traits,
			      const struct fg_registers *registers)
{
	bool known =
		arch && traits & FG_KERNEL_FUTEX && fg_register_known(registers, arch->argument);
	return known ? registers->values[arch->argument] : 0;
}

static bool chain_reaches(const struct fg_walk *walk)
{
	size_t frame_count = walk->frames->len;
	const struct fg_mapping *mapping = walk->site.mapping;
	uint64_t root = walk->site.offset - mapping->offset + mapping->start + 1;
	for (size_t i = fg_sub_capped(frame_count, FRAMES_MISSED_BY_CHAIN + 1);
	     i < frame_count && i < walk->chain_size; i++)
		if ((walk->chain[i] & walk->arch->address_mask) == root)
			return true;
	return false;
}

static void walk_user_stack(struct fg_unwinder *unwinder, struct fg_walk *walk,
			    const struct fg_perf_sample *sample, struct fg_unwound *result)
{
	const struct fg_arch *arch = walk->arch;
	bool has_registers = arch && sample->abi && fg_register_known(&walk->registers, arch->sp) &&
			     fg_register_known(&walk->registers, arch->pc);
	struct fg_kernel_walk walked;
	if (sample->has_bpf_walk && has_registers && !arch->is_32_bit &&
	    fg_kernel_walk_read(sample, &walked)) {
		walk->kernel_rules = unwinder->kernel_rules;
		walk->address_space_in_kernel = walked.head.address_space;
		result->walked_in_kernel = walked.head.frame_count;
	}
	if (result->walked_in_kernel) {
		result->ending = fg_walk_after_kernel(walk, &walked);
		return;
	}
	/* Even with an empty copy the tables do better than a chain that skips the leaf's caller.
	 */
	if (has_registers &&
	    (sample->stack_size || (walk->copy.was_full && fg_walk_chain_skips_caller(walk)))) {
		walk->copy.is_32_bit = arch->is_32_bit;
		walk->copy.base = walk->registers.values[arch->sp];
		result->ending = fg_walk_tables(walk);
		result->chain_would_do = result->ending == FG_ENDING_ROOT && !walk->gap &&
					 walk->site.mapping && chain_reaches(walk);
	} else {
		result->ending = fg_walk_branches(walk, sample->branches, sample->branch_count,
						  unwinder->lbr_depth);
	}
}

struct fg_unwound fg_unwind_sample(struct fg_unwinder *unwinder, struct fg_process *process,
				   const struct fg_perf_record *record, bool copy_was_cut,
				   enum fg_purpose purpose)
{
	const struct fg_perf_sample *sample = &record->sample;
	const struct fg_arch *arch = fg_unwinder_arch(unwinder, sample);
	struct fg_ids *frames = &unwinder->frames;
	struct chain_part kernel = { 0 };
	struct chain_part user = { 0 };
	split_chain(record, &kernel, &user);
	frames->len = unwinder->user_frames.len = 0;
	fg_kernel_add_chain(&unwinder->kernel, kernel.start, kernel.size, frames);
	if (purpose >= FG_FOR_TRACEPOINT) {
		fg_kernel_trim(&unwinder->kernel, frames, purpose == FG_FOR_WAIT);
		fg_kernel_note_own_site(&unwinder->kernel, frames);
	}
	if (purpose == FG_FOR_SYSTEM_CALL)
		frames->len = 0;
	fg_kernel_fold_own_work(&unwinder->kernel, frames);

	struct fg_unwound result = { .ending = FG_ENDING_ROOT };
	if (purpose == FG_FOR_WAKER || purpose == FG_FOR_INTERRUPT)
		result.interrupt = fg_kernel_keep_interrupt(&unwinder->kernel, frames) ||
				   purpose == FG_FOR_INTERRUPT;
	size_t kernel_count = frames->len;
	unsigned traits = traits_of_frames(unwinder, kernel_count);
	bool chain_was_full = kernel.size + user.size >= unwinder->longest_chain;
	enum fg_ending gap = FG_ENDING_ROOT;
	if (!result.interrupt && (user.size || sample->abi || sample->branch_count)) {
		struct fg_walk walk = {
			.rules = &unwinder->rules,
			.process = process,
			.in_other_thread = record->tid != record->pid,
			.frames = &unwinder->user_frames,
			.chain = user.start,
			.chain_size = user.size,
			.chain_was_full = chain_was_full,
			.chain_has_caller = purpose == FG_FOR_ENTRY,
			.copy = { 0, sample->stack, sample->stack_size, copy_was_cut },
			.arch = arch,
		};
		if (arch)
			take_registers(arch, sample, &walk.registers);
		result.futex = futex_address(arch, traits, &walk.registers);
		walk_user_stack(unwinder, &walk, sample, &result);
		add_user_frames(unwinder);
		gap = walk.gap;
	} else if (!result.interrupt && chain_was_full) {
		result.ending = FG_ENDING_TRUNCATED;
	} else if (!result.interrupt && unwinder->kernel_alone && process->maps.len) {
		result.ending = FG_ENDING_BROKEN;
	}

	/* A new thread has its starter's link register and frame pointer, but none of its frames.
	 */
	if (traits & FG_KERNEL_NEW_TASK && record->tid != record->pid &&
	    frames->len > kernel_count) {
		frames->len = kernel_count + 1;
		result.ending = gap = FG_ENDING_ROOT;
	}
	/* During exit, exec or fork, the user's registers belong to no program. */
	if (result.ending == FG_ENDING_BROKEN && traits & FG_KERNEL_NO_USER &&
	    frames->len <= kernel_count + 1) {
		frames->len = kernel_count;
		result.ending = FG_ENDING_ROOT;
	}
	if (result.ending == FG_ENDING_BROKEN && copy_was_cut && !sample->stack_size)
		result.ending = FG_ENDING_TRUNCATED;
	if (unwinder->leaf_alone)
		result.ending = FG_ENDING_ROOT;
	result.has_user_frames = frames->len > kernel_count;
	result.stack = intern_frames(unwinder, result.ending);
	result.ending = result.ending ?: gap;
	return result;
}

struct fg_unwound fg_unwind_blocked(struct fg_unwinder *unwinder, struct fg_process *process,
				    const char *kernel_stack, const struct fg_registers *registers,
				    const struct fg_stack_copy *copy)
{
	unwinder->frames.len = unwinder->user_frames.len = 0;
	fg_kernel_add_text(&unwinder->kernel, kernel_stack, &unwinder->frames);
	struct fg_unwound result = { .ending =
					     process->kernel ? FG_ENDING_ROOT : FG_ENDING_BROKEN };
	struct fg_walk walk = { .rules = &unwinder->rules,
				.process = process,
				.frames = &unwinder->user_frames,
				.arch = unwinder->rules.arch };
	if (registers) {
		result.futex = futex_address(
			walk.arch, traits_of_frames(unwinder, unwinder->frames.len), registers);
		walk.registers = *registers;
		walk.copy = *copy;
		result.ending = fg_walk_tables(&walk);
		add_user_frames(unwinder);
	}
	result.stack = intern_frames(unwinder, result.ending);
	result.ending = result.ending ?: walk.gap;
	return result;
}
