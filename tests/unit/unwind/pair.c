#include "pair.h"

#define MOST_FRAMES 8192

static pid_t next_thread(Dwfl *dwfl, void *pair, void **thread)
{
	if (*thread)
		return 0;
	*thread = pair;
	return dwfl_pid(dwfl);
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *value, void *pair)
{
	(void)dwfl;
	return fg_stack_read(&((struct pair *)pair)->copy, address, value);
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
	struct pair *pair = argument;
	const struct fg_arch *arch = fg_arch_native();
	const uint64_t *value = pair->snapshot->registers;
	Dwarf_Word values[FG_MOST_REGISTERS] = { 0 };
	for (uint64_t mask = arch->sample_mask; mask; mask &= mask - 1)
		values[arch->from_perf[__builtin_ctzll(mask)]] = *value++;
	size_t below = pair->snapshot->red_zone;
	pair->copy =
		(struct fg_stack_copy){ values[arch->sp] - below, pair->snapshot->stack - below,
					pair->snapshot->size + below };
	dwfl_thread_state_register_pc(thread, values[arch->pc]);
	return dwfl_thread_state_registers(thread, 0, arch->pc + !arch->has_link_register, values);
}

/* The standard search may ask a server. */
static int find_no_debug_file(
	Dwfl_Module *module __attribute__((unused)), void **data __attribute__((unused)),
	const char *name __attribute__((unused)), Dwarf_Addr base __attribute__((unused)),
	const char *file __attribute__((unused)), const char *link __attribute__((unused)),
	GElf_Word checksum __attribute__((unused)), char **found __attribute__((unused)))
{
	return -1;
}

static void ignore_task(struct fg_task_observer *observer __attribute__((unused)),
			struct fg_live_thread *thread __attribute__((unused)),
			uint64_t time __attribute__((unused)))
{
}

struct pair *pair_create(uint32_t pid)
{
	static const Dwfl_Callbacks files = { dwfl_linux_proc_find_elf, find_no_debug_file };
	static const Dwfl_Thread_Callbacks threads = { .next_thread = next_thread,
						       .memory_read = read_memory,
						       .set_initial_registers = set_registers };
	struct pair *pair = fg_new(struct pair);
	fg_profile_init(&pair->profile);
	pair->observer = (struct fg_task_observer){ ignore_task, ignore_task };
	pair->tasks = (struct fg_tasks){ "/proc", &pair->profile,
					 fg_symbols_create(&pair->profile, "/proc", "/sys"),
					 &pair->filter, &pair->observer };
	fg_unwinder_init(&pair->unwinder, &pair->tasks, fg_arch_native());
	pair->process = fg_tasks_get(&pair->tasks, pid, pid, 1)->process;
	pair->dwfl = dwfl_begin(&files);
	if (pair->dwfl && dwfl_linux_proc_report(pair->dwfl, (pid_t)pid) == 0 &&
	    dwfl_report_end(pair->dwfl, NULL, NULL) == 0 &&
	    dwfl_attach_state(pair->dwfl, NULL, (pid_t)pid, &threads, pair))
		return pair;
	pair_destroy(pair);
	return NULL;
}

void pair_destroy(struct pair *pair)
{
	dwfl_end(pair->dwfl);
	fg_vec_deinit(&pair->addresses);
	fg_unwinder_deinit(&pair->unwinder);
	fg_tasks_deinit(&pair->tasks);
	fg_symbols_destroy(pair->tasks.symbols);
	fg_profile_deinit(&pair->profile);
	free(pair);
}

struct fg_unwound pair_unwind_ours(struct pair *pair, const struct snapshot *snapshot)
{
	struct fg_perf_record record = {
		.sample = { .abi = PERF_SAMPLE_REGS_ABI_64,
			    .register_mask = fg_arch_native()->sample_mask,
			    .registers = snapshot->registers,
			    .stack = snapshot->stack,
			    .stack_size = snapshot->size },
	};
	return fg_unwind_sample(&pair->unwinder, pair->process, &record, false, FG_FOR_SAMPLE);
}

static int take_frame(Dwfl_Frame *frame, void *argument)
{
	struct pair *pair = argument;
	Dwarf_Addr pc;
	bool interrupted;
	if (!dwfl_frame_pc(frame, &pc, &interrupted) || pair->addresses.len == MOST_FRAMES)
		return DWARF_CB_ABORT;
	fg_vec_push(&pair->addresses, pc - !interrupted);
	return DWARF_CB_OK;
}

void pair_unwind_libdw(struct pair *pair, const struct snapshot *snapshot)
{
	pair->snapshot = snapshot;
	pair->addresses.len = 0;
	dwfl_getthread_frames(pair->dwfl, dwfl_pid(pair->dwfl), take_frame, pair);
}

static bool is_at(struct pair *pair, uint32_t location, uint64_t address)
{
	struct fg_site site = { 0 };
	struct fg_rules *rules = &pair->unwinder.rules;
	if (!fg_rules_find(rules, pair->process, address, &site))
		return false;
	if (site.rule->location == location)
		return true;
	/* libdw takes nothing off the address of the code that returns from a signal handler. */
	if (!fg_rules_find(rules, pair->process, address - 1, &site))
		return false;
	return site.rule->signal && site.rule->location == location;
}

enum verdict pair_compare(struct pair *pair, const struct snapshot *snapshot)
{
	bool whole = pair_unwind_ours(pair, snapshot).ending == FG_ENDING_ROOT;
	const struct fg_ids *frames = &pair->unwinder.frames;
	size_t count = frames->len - !whole;
	pair_unwind_libdw(pair, snapshot);
	if (pair->addresses.len > count)
		return VERDICT_DIFFERENT;
	for (size_t i = 0; i < pair->addresses.len; i++)
		if (!is_at(pair, frames->items[i], pair->addresses.items[i]))
			return VERDICT_DIFFERENT;
	if (pair->addresses.len == count)
		return VERDICT_SAME;
	return whole ? VERDICT_LIBDW_STOPS : VERDICT_DIFFERENT;
}

char *pair_show(const struct pair *pair, uint32_t stack)
{
	char *text = fg_strdup("");
	for (uint32_t leaf = stack; stack; stack = pair->profile.stacks.items[stack].parent) {
		FG_AUTO_FREE char *callees = text;
		uint32_t location = pair->profile.stacks.items[stack].location;
		text = fg_format("%s%s%s", fg_profile_function(&pair->profile, location),
				 stack == leaf ? "" : ";", callees);
	}
	return text;
}
