/*
 * The root ends of stacks. A C library's start-up code often has no frame pointers, and musl's has
 * no tables, so a walk may stop in it or in main(). But those frames are the same in every stack of
 * a process. They are added, so that a function has one tower however its stacks were walked.
 */
#include "walk.h"

#define PROCESSES_REMEMBERED 256
/* The call of main() is in __libc_start_main(), or in a helper at most this far before it. */
#define FARTHEST_HELPER 16384
#define LARGEST_START_MAIN 16384
/* From the end of the call of main() to the end of the call of exit(). */
#define FARTHEST_EXIT 16
#define LARGEST_START_CONTEXT 64

static struct fg_roots *roots_of(const struct fg_walk *walk)
{
	struct fg_rules *rules = walk->rules;
	uint64_t address_space = walk->process->address_space;
	if (!rules->roots)
		rules->roots = fg_alloc(PROCESSES_REMEMBERED, sizeof(*rules->roots));
	struct fg_roots *roots = &rules->roots[address_space % PROCESSES_REMEMBERED];
	if (roots->address_space != address_space)
		*roots = (struct fg_roots){ .address_space = address_space };
	return roots;
}

static bool is_c_library(const struct fg_mapping *mapping)
{
	const char *name = fg_base_name(mapping->origin->path);
	return fg_starts_with(name, "libc.so") || fg_starts_with(name, "libc-2.") ||
	       fg_starts_with(name, "ld-musl-");
}

static bool is_program(const struct fg_process *process, const struct fg_mapping *mapping)
{
	size_t size = strlen(process->executable);
	const char *path = mapping->origin->path;
	return size && fg_starts_with(path, process->executable) &&
	       (!path[size] || fg_text_equal(path + size, " (deleted)"));
}

static uint32_t locate(const struct fg_walk *walk, const struct fg_mapping *mapping,
		       uint64_t offset)
{
	return fg_symbols_locate(walk->rules->tasks->symbols, mapping->image, offset);
}

/* The code around __libc_start_main(). Positions are file offsets, and a call's is its end. */
struct start_code {
	const struct fg_arch *arch;
	uint64_t first, start_main, end;
	uint8_t bytes[FARTHEST_HELPER + LARGEST_START_MAIN];
};

static enum fg_call call_at(const struct start_code *code, uint64_t at, uint64_t *target)
{
	int64_t distance = 0;
	if (at < code->first + FG_CALL_SIZE || at > code->end ||
	    at % code->arch->instruction_alignment)
		return FG_CALL_NONE;
	enum fg_call call =
		code->arch->call_before(code->bytes + (at - code->first) - FG_CALL_SIZE, &distance);
	*target = at + (uint64_t)distance;
	return call;
}

/* The last direct call of a function, from `from` on; or 0. */
static uint64_t find_call(const struct start_code *code, uint64_t from, uint64_t until,
			  uint64_t function)
{
	uint64_t target;
	for (uint64_t at = until; at > from; at--)
		if (call_at(code, at, &target) == FG_CALL_DIRECT && target == function)
			return at;
	return 0;
}

/* Both glibc and musl have "exit(main(...))", with main as a pointer. */
static uint64_t find_call_of_main(const struct start_code *code, uint64_t exit_function)
{
	uint64_t target;
	for (uint64_t at = code->end; (at = find_call(code, code->first, at, exit_function)); at--)
		for (uint64_t back = 1; back <= FARTHEST_EXIT; back++)
			if (call_at(code, at - back, &target) == FG_CALL_INDIRECT)
				return at - back;
	return 0;
}

static void search_library(const struct fg_walk *walk, const struct fg_mapping *library,
			   uint32_t callers[static 2])
{
	struct fg_image *image = library->image;
	FG_AUTO_FREE struct start_code *code = fg_new(struct start_code);
	uint64_t exit_function;
	uint64_t start;
	uint64_t end;
	code->arch = walk->arch;
	if (!fg_image_find(image, "__libc_start_main", &code->start_main) ||
	    !fg_image_find(image, "exit", &exit_function) ||
	    !fg_image_function(image, code->start_main, &start, &end))
		return;
	code->first = fg_sub_capped(code->start_main, FARTHEST_HELPER);
	code->end = fg_min(end, code->start_main + LARGEST_START_MAIN);
	if (!fg_image_read(image, code->first, code->bytes, code->end - code->first))
		return;
	uint64_t call = find_call_of_main(code, exit_function);
	if (!call)
		return;
	callers[0] = locate(walk, library, call - 1);
	/* glibc's __libc_start_main() has called its helper since 2.34. musl's jumps to its own. */
	if (call <= code->start_main && fg_image_function(image, call - 1, &start, &end) &&
	    (call = find_call(code, code->start_main, code->end, start)))
		callers[1] = locate(walk, library, call - 1);
}

static void search_process(struct fg_walk *walk, struct fg_roots *roots)
{
	uint64_t program_at = 0;
	uint64_t library_at = 0;
	fg_vec_each(mapping, &walk->process->maps) {
		if (is_program(walk->process, mapping))
			program_at = mapping->start;
		/* Of two copies of a C library, the process's own was mapped first, and so is
		 * higher. */
		else if (is_c_library(mapping))
			library_at = mapping->start;
	}
	const struct fg_mapping *program =
		fg_tasks_mapping(walk->rules->tasks, walk->process, program_at);
	const struct fg_mapping *library =
		fg_tasks_mapping(walk->rules->tasks, walk->process, library_at ?: program_at);
	uint64_t entry;
	if (!program || !library || !fg_image_entry(program->image, &entry))
		return;
	struct fg_code *code = fg_rules_code(walk->rules, library->image);
	if (!code->searched_for_main)
		search_library(walk, library, code->callers_of_main);
	code->searched_for_main = true;
	memcpy(roots->callers_of_main, code->callers_of_main, sizeof(code->callers_of_main));
	if (roots->callers_of_main[0])
		roots->callers_of_main[2] = locate(walk, program, entry);
}

static bool is_main(const struct fg_frame_rule *rule)
{
	return rule && rule->startup_role == FG_STARTUP_MAIN;
}

static bool complete_main_thread(struct fg_walk *walk)
{
	const struct fg_site *site = &walk->site;
	bool at_main = is_main(site->rule) &&
		       (is_program(walk->process, site->mapping) || !*walk->process->executable);
	bool in_library = is_c_library(site->mapping);
	if (!at_main && !in_library && !is_main(walk->callee.rule))
		return false;
	struct fg_roots *roots = roots_of(walk);
	if (!roots->searched_for_main && walk->arch)
		search_process(walk, roots);
	roots->searched_for_main = true;

	const uint32_t *callers = roots->callers_of_main;
	size_t next = 0;
	/* With an unknown C library, every chain ends here, and so they still make one tower. */
	if (!callers[0])
		return !walk->copy.size && (at_main || (in_library && is_main(walk->callee.rule)));
	if (walk->in_other_thread)
		return false;
	if (!at_main) {
		next = site->rule->location == callers[0] ? 1 : 2;
		if (site->rule->location != callers[next - 1])
			return false;
	}
	for (; next < FG_COUNT(roots->callers_of_main); next++)
		if (callers[next])
			fg_vec_push(walk->frames,
				    (struct fg_user_frame){ .location = callers[next] });
	return true;
}

/* Whether threads are made by clone() or clone3() depends on the process, so it is learnt. */
void fg_roots_learn(struct fg_walk *walk)
{
	const struct fg_site *callee = &walk->callee;
	const struct fg_site *root = &walk->site;
	if (root->mapping != callee->mapping || root->rule->startup_role == FG_STARTUP_ENTRY)
		return;
	struct fg_roots *roots = roots_of(walk);
	if (roots->thread_start != callee->rule->location &&
	    (callee->rule->startup_role == FG_STARTUP_THREAD_START ||
	     is_c_library(root->mapping))) {
		roots->thread_start = callee->rule->location;
		roots->thread_root = root->rule->location;
	}
}

bool fg_roots_complete(struct fg_walk *walk)
{
	const struct fg_frame_rule *rule = walk->site.rule;
	if (!rule)
		return false;
	if (complete_main_thread(walk))
		return true;
	const struct fg_roots *roots = roots_of(walk);
	/* Where stacks are never copied, nothing is learnt, and all of them end alike. */
	if (roots->thread_start != rule->location)
		return rule->startup_role == FG_STARTUP_THREAD_START && !walk->copy.size &&
		       !walk->copy.was_full;
	fg_vec_push(walk->frames, (struct fg_user_frame){ .location = roots->thread_root });
	return true;
}

/*
 * makecontext() and its like give a coroutine's first function the start of another to return to.
 * Such a function says in its table that it has no caller, or else is glibc's __start_context().
 */
bool fg_roots_is_coroutine_end(struct fg_walk *walk, uint64_t address, struct fg_site *site)
{
	uint64_t start;
	uint64_t end;
	if (!fg_rules_find(walk->rules, walk->process, address, site) ||
	    site->rule->startup_role == FG_STARTUP_ENTRY)
		return false;
	if (site->rule->kind == FG_RULE_ROOT)
		return true;
	const struct fg_profile *profile = walk->rules->tasks->profile;
	const char *name = fg_profile_function(profile, site->rule->location);
	bool may_be_glibcs =
		*name ? fg_text_equal(name, "__start_context") : is_c_library(site->mapping);
	if (!may_be_glibcs ||
	    !fg_image_function(site->mapping->image, site->offset, &start, &end) ||
	    start != site->offset || end - start > LARGEST_START_CONTEXT)
		return false;
	site->rule->kind = FG_RULE_ROOT;
	return true;
}
