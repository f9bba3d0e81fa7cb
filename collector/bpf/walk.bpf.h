/*
 * Walks the current task's user stack, and sends a sample with it.
 *
 * The collector fills a table with the rules that it has worked out while unwinding copies. The
 * walk goes as far as that table has rules, reading the stack a page at a time. Where it has none,
 * the sample takes a copy, from which the collector finishes the stack and learns the rules.
 * Nothing is ever taken out of the table: the collector checks each walk against its own rules, by
 * a hash.
 */
#pragma once

#include "filter.bpf.h"

#define PAGE 4096
#define STEPS_AT_A_TIME 64
/* This near the top, the kernel's copy serves code without rules better: it has a frame chain. */
#define NEAR_THE_TOP 16384

struct walker {
	__u32 users;
	__u32 skipped_a_page; /* which may never have been touched, and so ends the kernel's copy */
	__u64 top;	      /* the stack pointer of the first frame */
	__u64 address; /* whose rule leads on: the sampled one, or the byte before a return */
	__u64 link;    /* the link register, in the first frame; else 0 */
	__u64 window_start, window_end;
	__u8 window[PAGE];

	/* The message. */
	__u8 payload[FG_BPF_PAYLOAD_SIZE];
	struct fg_bpf_walk walk;
	union {
		__u64 frames[FG_BPF_MOST_FRAMES];
		__u8 frames_and_copy[FG_BPF_MOST_FRAMES * 8 + FG_BPF_LARGEST_COPY + PAGE];
	};
};

/* By CPU, and sized at load time. A per-CPU map could not hold so large a value. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct walker);
} walkers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct fg_bpf_rule_set);
} rules SEC(".maps");

/* The user's registers are saved at the top of the kernel stack. The helper came in Linux 5.15. */
static __always_inline const void *user_registers(struct task_struct *task)
{
	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
		return (const void *)bpf_task_pt_regs(task ?: bpf_get_current_task_btf());
	task = task ?: (void *)bpf_get_current_task();
	/* A mapped stack's area includes a guard page. */
	__u64 size = KERNEL_STACK_SIZE;
	if (bpf_core_field_exists(task->stack_vm_area)) {
		__u64 area = BPF_CORE_READ(task, stack_vm_area, size);
		size = area - area / (BPF_CORE_READ(task, stack_vm_area, nr_pages) + 1);
	}
	return (const char *)BPF_CORE_READ(task, stack) + size -
	       bpf_core_type_size(struct pt_regs___any);
}

/* Of a task that is not running, or with NULL of the current one. */
static __always_inline void read_registers(struct task_struct *task, struct fg_bpf_registers *out)
{
	const struct pt_regs___x86 *x86 = user_registers(task);
	const struct pt_regs___arm64 *arm64 = (const void *)x86;
	*out = (struct fg_bpf_registers){ 0 };
	if (bpf_core_field_exists(x86->bp)) {
		out->pc = BPF_CORE_READ(x86, ip);
		out->sp = BPF_CORE_READ(x86, sp);
		out->fp = BPF_CORE_READ(x86, bp);
		out->argument = task ? BPF_CORE_READ(x86, di) : 0;
	} else if (bpf_core_field_exists(arm64->pstate)) {
		out->pc = BPF_CORE_READ(arm64, pc);
		out->sp = BPF_CORE_READ(arm64, sp);
		out->fp = BPF_CORE_READ(arm64, regs[29]);
		out->link = BPF_CORE_READ(arm64, regs[30]);
		out->argument = task ? BPF_CORE_READ(arm64, regs[0]) : 0;
	}
}

static __always_inline struct walker *this_walker(void)
{
	__u32 cpu = bpf_get_smp_processor_id();
	return bpf_map_lookup_elem(&walkers, &cpu);
}

/* Puts the rest of an address's page into the window. */
__noinline int fg_read_page(__u64 address)
{
	struct walker *walker = this_walker();
	if (!walker)
		return 0;
	__u64 size = PAGE - address % PAGE;
	walker->skipped_a_page |= address / PAGE > walker->window_end / PAGE;
	walker->window_start = address;
	walker->window_end = address + size;
	return bpf_probe_read_user(walker->window, size, (const void *)address) == 0;
}

static __always_inline int read_word(struct walker *walker, __u64 address, __u64 *value)
{
	if (address - walker->window_start >= walker->window_end - walker->window_start &&
	    !fg_read_page(address))
		return 0;
	*value = *(__u64 *)(walker->window + ((address - walker->window_start) & (PAGE - 8)));
	return 1;
}

static __always_inline __u64 find_rule(__u64 key)
{
	__u32 index = fg_bpf_rule_set_of(key);
	const struct fg_bpf_rule_set *set = bpf_map_lookup_elem(&rules, &index);
	if (!set)
		return FG_BPF_RULE_NONE;
	__u64 way = 0;
	/* Without branches, each of which the verifier would have to follow. */
#pragma unroll
	for (__u64 i = 1; i < FG_BPF_RULE_WAYS; i++) {
		__u64 differs = set->keys[i] ^ key;
		barrier_var(differs);
		way |= i & (((differs | -differs) >> 63) - 1);
	}
	way %= FG_BPF_RULE_WAYS;
	return set->keys[way] == key ? set->rules[way] : FG_BPF_RULE_NONE;
}

/*
 * Moves to the caller. Where it cannot, it leaves the last frame's registers, and returns 0.
 * The verifier checks a global function once, however often it is called, which keeps loading
 * quick.
 */
__noinline int fg_step(void)
{
	struct walker *walker = this_walker();
	if (!walker)
		return 0;
	struct fg_bpf_walk *walk = &walker->walk;
	__u64 rule = find_rule(fg_bpf_rule_key(walk->address_space, walker->address));
	__u64 kind = fg_bpf_rule_kind(rule);
	walk->last_rule = (__u16)kind;
	if (kind != FG_BPF_RULE_FROM_SP && kind != FG_BPF_RULE_FROM_FP)
		return 0;
	__u64 cfa = (kind == FG_BPF_RULE_FROM_SP ? walk->sp : walk->fp) + fg_bpf_rule_cfa(rule);
	__u64 count = walk->frame_count;
	if (cfa < walk->sp || cfa % 8 || count >= FG_BPF_MOST_FRAMES)
		return 0;
	/* In an epilogue, the rule still places the frame pointer though it has been popped. */
	__u64 fp = walk->fp;
	__u64 fp_at = cfa - fg_bpf_rule_fp(rule);
	if (fp_at != cfa && fp_at >= walker->top && !read_word(walker, fp_at, &fp))
		return 0;
	__u64 pc = walker->link;
	__u64 pc_at = cfa - fg_bpf_rule_return(rule);
	if ((pc_at != cfa && (pc_at < walker->top || !read_word(walker, pc_at, &pc))) || !pc)
		return 0;
	pc &= settings.address_mask;
	walker->frames[count % FG_BPF_MOST_FRAMES] = pc;
	walker->address = pc - 1;
	walker->link = 0;
	walk->frame_count = (__u32)count + 1;
	walk->sp = cfa;
	walk->fp = fp;
	walk->rules_hash = fg_bpf_mix(walk->rules_hash ^ rule);
	return 1;
}

__noinline int fg_take_steps(void)
{
#pragma nounroll
	for (int i = 0; i < STEPS_AT_A_TIME; i++)
		if (!fg_step())
			return 0;
	return 1;
}

/* A page that cannot be read, as in a large buffer that was never touched, is copied as zeros. */
__noinline int fg_copy_page(__u32 page, __u32 wanted)
{
	struct walker *walker = this_walker();
	if (!walker)
		return 0;
	struct fg_bpf_walk *walk = &walker->walk;
	__u64 address = page ? (walk->sp / PAGE + page) * PAGE : walk->sp;
	__u64 done = address - walk->sp;
	__u64 size = PAGE - address % PAGE;
	__u64 at = (__u64)walk->frame_count * 8 + done;
	barrier_var(at);
	if (done >= wanted || at > sizeof(walker->frames_and_copy) - PAGE)
		return 0;
	walk->copy_was_cut =
		bpf_probe_read_user(walker->frames_and_copy + at, size, (const void *)address) == 0;
	if (walk->copy_was_cut)
		walk->copy_size = (__u32)(done + size);
	return 1;
}

static __always_inline int begin_walk(struct walker *walker)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();
	struct fg_bpf_walk *walk = &walker->walk;
	*walk = (struct fg_bpf_walk){ 0 };
	if (!BPF_CORE_READ(task, mm))
		return 0;
	/* It differs after an exec, and for a process that gets the same id. */
	walk->address_space = (bpf_get_current_pid_tgid() >> 32 << 32) ^
			      BPF_CORE_READ(task, group_leader, start_time) ^
			      fg_bpf_mix(BPF_CORE_READ(task, self_exec_id));
	struct fg_bpf_registers registers;
	read_registers(NULL, &registers);
	walker->frames[0] = walker->address = registers.pc;
	walker->window_start = walker->window_end = walker->top = walk->sp = registers.sp;
	walk->fp = registers.fp;
	walker->link = registers.link;
	walker->skipped_a_page = 0;
	walk->frame_count = 1;
	return 1;
}

/* `copy` is the size of the kernel's copy. Returns whether the walk has reached the root. */
__noinline int fg_walk(__u32 copy)
{
	struct walker *walker = this_walker();
	if (!walker || !begin_walk(walker))
		return 0;
#pragma nounroll
	for (int i = 0; i <= FG_BPF_MOST_FRAMES / STEPS_AT_A_TIME && fg_take_steps(); i++)
		continue;
	struct fg_bpf_walk *walk = &walker->walk;
	if (walk->last_rule == FG_BPF_RULE_ROOT)
		return 1;
	__u64 walked = walk->sp - walker->top;
	if (walk->frame_count == 1 || (walked < copy / 2 && !walker->skipped_a_page) ||
	    (walked < NEAR_THE_TOP && walk->last_rule == FG_BPF_RULE_UNFIT)) {
		walk->frame_count = 0;
		return 0;
	}
#pragma nounroll
	for (__u32 page = 0; page <= FG_BPF_LARGEST_COPY / PAGE && fg_copy_page(page, copy); page++)
		continue;
	/* The kernel's chain of frame pointers may lead further than this copy. */
	return 0;
}

/* Sends a sample of the current task to an output. Its raw data begins with the payload. */
static __always_inline void send_sample(void *context, __u32 output, void *payload, __u64 size)
{
	__u32 slot = slot_of(output);
	const struct fg_bpf_pace *pace = bpf_map_lookup_elem(&paces, &slot);
	struct walker *walker = pace && pace->walks ? this_walker() : NULL;
	if (!walker) {
		bpf_perf_event_output(context, &outputs, slot, payload, size);
		return;
	}
	/* Another program may have been interrupted in a walk, or a uprobe's may be preempted. */
	__sync_fetch_and_add(&walker->users, 1);
	if (walker->users == 1) {
		bpf_probe_read_kernel(walker->payload, size, payload);
		if (fg_walk(pace->copy))
			slot = slot_of(settings.outputs + output);
		__u64 rest = (__u64)walker->walk.frame_count * 8 + walker->walk.copy_size;
		barrier_var(rest);
		if (rest <= sizeof(walker->frames_and_copy))
			bpf_perf_event_output(context, &outputs, slot, walker->payload,
					      sizeof(walker->payload) + sizeof(walker->walk) +
						      rest);
	} else {
		bpf_perf_event_output(context, &outputs, slot, payload, size);
	}
	__sync_fetch_and_add(&walker->users, -1);
}
