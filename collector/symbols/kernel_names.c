#include "kernel_names.h"
#include "elf_file.h"
#include "spelling.h"
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/privilege.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No kernel is this large, so the offsets from here on are free for what has no known place. */
#define UNPLACED UINT32_MAX
#define MOST_CACHED (1 << 18)
#define MOST_CODE 4096
#define MOST_SUBPROGRAMS 257
#define UNSIZED_PROGRAM 4096

void fg_kernel_names_deinit(struct fg_kernel_names *kernel)
{
	fg_vec_each(code, &kernel->code)
		free(code->name);
	fg_vec_deinit(&kernel->code);
	fg_map_deinit(&kernel->locations);
	fg_map_deinit(&kernel->binaries);
	fg_map_deinit(&kernel->program_sizes);
	fg_strings_deinit(&kernel->unplaced);
	fg_kallsyms_deinit(&kernel->table);
	fg_kallsyms_deinit(&kernel->past_table.table);
}

static void load(struct fg_kernel_names *kernel)
{
	if (kernel->loaded)
		return;
	kernel->loaded = true;
	kernel->modules_stamp = fg_kallsyms_modules_stamp(kernel->proc);
	kernel->failure = fg_kallsyms_load(&kernel->table, kernel->proc);
}

static void explain_failure(struct fg_kernel_names *kernel)
{
	if (kernel->failure != EADDRNOTAVAIL) {
		fg_profile_notice(
			kernel->profile, "kernel-symbols", NULL,
			"Run fgtrace where /proc is not masked, on a kernel built with CONFIG_KALLSYMS.",
			"Kernel functions are shown as [kernel]: cannot read %s/kallsyms: %s.",
			kernel->proc, strerror(kernel->failure));
		return;
	}
	bool from_root = fg_read_number(0, "%s/sys/kernel/kptr_restrict", kernel->proc) >= 2;
	fg_profile_notice(
		kernel->profile, "kernel-symbols", NULL,
		from_root ? fg_user_or_root(
				    "Run `sysctl kernel.kptr_restrict=1`, and run fgtrace as root.",
				    "Run `sysctl kernel.kptr_restrict=1`.")
			  : fg_user_or_root("Run fgtrace as root, or with CAP_SYSLOG.",
					    "Give fgtrace CAP_SYSLOG."),
		"Kernel functions are shown as [kernel]: %s/kallsyms hides its addresses from %s.",
		kernel->proc,
		from_root ? "everyone, since kernel.kptr_restrict is 2" : "this user");
}

static struct fg_build_id read_build_id(const struct fg_kernel_names *kernel,
					const struct fg_kernel_function *function)
{
	const char *module = function->part == FG_KERNEL_CORE ? NULL : function->module;
	return kernel->past ? fg_past_kernel_build_id(kernel->past, module)
			    : fg_running_build_id(kernel->sys, module);
}

static uint32_t binary_of(struct fg_kernel_names *kernel, const struct fg_kernel_function *function)
{
	if (function->part == FG_KERNEL_PROGRAM) {
		FG_AUTO_FREE char *path = fg_format("[%s]", function->name);
		return fg_profile_binary(kernel->profile, path, "", 0);
	}
	FG_AUTO_FREE char *path =
		fg_format("[%s]", function->part == FG_KERNEL_CORE ? "kernel" : function->module);
	uint32_t text = fg_profile_intern(kernel->profile, path);
	uint32_t binary = (uint32_t)fg_map_get(&kernel->binaries, text);
	if (!binary) {
		binary = fg_profile_binary(kernel->profile, path,
					   read_build_id(kernel, function).text, 0);
		fg_map_put(&kernel->binaries, text, binary);
	}
	return binary;
}

static uint32_t locate_in(struct fg_kernel_names *kernel, const struct fg_kernel_function *function,
			  uint64_t address)
{
	struct fg_profile *profile = kernel->profile;
	uint32_t location = fg_profile_location(
		profile, FG_LOCATION_KERNEL, binary_of(kernel, function), address - function->base);
	if (!profile->locations.items[location].name) {
		FG_AUTO_FREE char *name = fg_spell_symbol(function->name);
		fg_profile_name(profile, location, fg_profile_intern(profile, name),
				function->span.start - function->base, NULL);
	}
	return location;
}

static void note_program_sizes(struct fg_map *sizes, uint32_t id)
{
	union bpf_attr request;
	memset(&request, 0, sizeof(request));
	request.prog_id = id;
	FG_AUTO_CLOSE int fd =
		(int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof(request));
	uint64_t addresses[MOST_SUBPROGRAMS] = { 0 };
	uint32_t lengths[MOST_SUBPROGRAMS] = { 0 };
	struct bpf_prog_info info;
	memset(&info, 0, sizeof(info));
	info.nr_jited_ksyms = info.nr_jited_func_lens = MOST_SUBPROGRAMS;
	info.jited_ksyms = (uintptr_t)addresses;
	info.jited_func_lens = (uintptr_t)lengths;
	request.info.bpf_fd = (uint32_t)fd;
	request.info.info_len = sizeof(info);
	request.info.info = (uintptr_t)&info;
	if (fd < 0 || syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof(request)) != 0)
		return;
	for (size_t i = 0; i < MOST_SUBPROGRAMS && addresses[i]; i++)
		fg_map_put(sizes, addresses[i], lengths[i]);
}

/* Seccomp and socket filters lie between the listed programs, and must not get their names. */
static uint64_t program_size(struct fg_kernel_names *kernel, uint64_t address)
{
	union bpf_attr request;
	memset(&request, 0, sizeof(request));
	while (!kernel->sized &&
	       syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &request, sizeof(request)) == 0) {
		note_program_sizes(&kernel->program_sizes, request.next_id);
		request.start_id = request.next_id;
	}
	kernel->sized = true;
	return fg_map_get(&kernel->program_sizes, address) ?: UNSIZED_PROGRAM;
}

static const struct fg_kernel_code *latest_code(const struct fg_kernel_names *kernel,
						uint64_t address)
{
	for (size_t i = kernel->code.len; i-- > 0;)
		if (fg_span_holds(kernel->code.items[i].span, address))
			return &kernel->code.items[i];
	return NULL;
}

static bool find_function(struct fg_kernel_names *kernel, uint64_t address,
			  struct fg_kernel_function *function)
{
	const struct fg_kernel_code *code = latest_code(kernel, address);
	if (code && code->name) {
		*function = (struct fg_kernel_function){ FG_KERNEL_PROGRAM, code->name, "",
							 code->span, code->span.start };
		return true;
	}
	if (kernel->past)
		return fg_past_table_find(&kernel->past_table, kernel->past, kernel->profile,
					  address, function);
	load(kernel);
	if (!fg_kallsyms_find(&kernel->table, address, function))
		return false;
	/* A record about a program's place is newer than the table. */
	return function->part != FG_KERNEL_PROGRAM ||
	       (!code && !latest_code(kernel, function->base) &&
		address - function->base < program_size(kernel, function->base));
}

uint32_t fg_kernel_names_locate(struct fg_kernel_names *kernel, uint64_t address)
{
	uint32_t location = (uint32_t)fg_map_get(&kernel->locations, address);
	if (location)
		return location;
	struct fg_kernel_function function;
	const struct fg_past_module *module;
	if (find_function(kernel, address, &function)) {
		location = locate_in(kernel, &function, address);
	} else if (kernel->past && (module = fg_past_module_at(kernel->past, address))) {
		FG_AUTO_FREE char *name = fg_format("[%s]", module->name);
		function = (struct fg_kernel_function){
			FG_KERNEL_MODULE, name, module->name, { UNPLACED, 1 }, 0
		};
		location = locate_in(kernel, &function, UNPLACED);
	} else {
		function = (struct fg_kernel_function){
			FG_KERNEL_CORE, "[kernel]", "", { UNPLACED, 1 }, 0
		};
		location = locate_in(kernel, &function, UNPLACED);
		if (kernel->failure && !kernel->locations.len)
			explain_failure(kernel);
	}
	if (kernel->locations.len >= MOST_CACHED)
		fg_map_deinit(&kernel->locations);
	fg_map_put(&kernel->locations, address, location);
	return location;
}

uint32_t fg_kernel_names_locate_name(struct fg_kernel_names *kernel, const char *function,
				     uint64_t offset)
{
	load(kernel);
	offset = fg_sub_capped(offset, 1);
	uint64_t address;
	if (fg_kallsyms_address(&kernel->table, function, offset, &address))
		return fg_kernel_names_locate(kernel, address);
	uint64_t start = fg_pair(fg_intern(&kernel->unplaced, function) + 1, 0);
	struct fg_kernel_function unplaced = {
		FG_KERNEL_CORE, *function ? function : "[kernel]", "", { start, UINT32_MAX }, 0
	};
	return locate_in(kernel, &unplaced, start + (uint32_t)offset);
}

static void forget_table(struct fg_kernel_names *kernel)
{
	fg_kallsyms_deinit(&kernel->table);
	fg_map_deinit(&kernel->locations);
	fg_map_deinit(&kernel->binaries);
	kernel->loaded = kernel->sized = false;
	kernel->failure = 0;
}

void fg_kernel_names_code(struct fg_kernel_names *kernel, struct fg_span span, const char *name)
{
	size_t kept = 0;
	/* A fresh table lists what is loaded now, and makes this history needless. */
	bool full = kernel->code.len >= MOST_CODE;
	if (full)
		forget_table(kernel);
	fg_vec_each(code, &kernel->code) {
		if (full || (fg_span_holds(span, code->span.start) &&
			     fg_span_holds(span, code->span.start + code->span.size - 1)))
			free(code->name);
		else
			kernel->code.items[kept++] = *code;
	}
	kernel->code.len = kept;
	fg_vec_push(&kernel->code, (struct fg_kernel_code){ span, name ? fg_strdup(name) : NULL });

	if (span.size > kernel->locations.len)
		fg_map_deinit(&kernel->locations);
	for (uint64_t i = 0; i < span.size && kernel->locations.len; i++)
		fg_map_put(&kernel->locations, span.start + i, 0);
}

void fg_kernel_names_refresh(struct fg_kernel_names *kernel)
{
	if (!kernel->loaded || (kernel->failure && !fg_lacks_descriptor(kernel->failure)))
		return;
	if (!kernel->failure && fg_kallsyms_modules_stamp(kernel->proc) == kernel->modules_stamp)
		return;
	forget_table(kernel);
}
