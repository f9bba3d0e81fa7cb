#include "../tasks/tasks.h"
#include "runtime.h"

static const struct fg_runtime_ops *const runtimes[] = {
	&fg_runtime_go,
	&fg_runtime_hotspot,
};

struct fg_runtime_binary fg_runtime_of_binary(const struct fg_elf *elf)
{
	fg_array_each(ops, runtimes) {
		void *table = (*ops)->load_table ? (*ops)->load_table(elf) : NULL;
		if (table)
			return (struct fg_runtime_binary){ .ops = *ops, .table = table };
	}
	return (struct fg_runtime_binary){ 0 };
}

static bool has_mapped(const struct fg_process *process, const char *library)
{
	fg_vec_each(mapping, &process->maps)
		if (fg_starts_with(fg_base_name(mapping->origin->path), library))
			return true;
	return false;
}

struct fg_runtime_process fg_runtime_of_process(struct fg_tasks *tasks, struct fg_process *process)
{
	struct fg_runtime_process state = { 0 };
	fg_array_each(ops, runtimes) {
		if ((*ops)->library && has_mapped(process, (*ops)->library)) {
			state.ops = *ops;
			state.ops->inspect(tasks, process, &state);
			break;
		}
	}
	return state;
}
