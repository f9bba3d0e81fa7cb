#include "past.h"
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KERNEL "[kernel.kallsyms]"
#define SEVERAL_IDS UINT32_MAX
#define MOST_MODULES 4096

struct fg_error *fg_past_init(struct fg_past *past, const char *symfs, const char *kallsyms)
{
	*past = (struct fg_past){ FG_OUR_ROOT, kallsyms, .not_after = fg_clock_ns(CLOCK_REALTIME),
				  .owner = geteuid() };
	const char *chosen = getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");
	if (chosen && *chosen)
		past->cache = fg_strdup(chosen);
	else if (home && *home)
		past->cache = fg_format("%s/.debug", home);
	if (kallsyms && access(kallsyms, R_OK) != 0)
		return fg_error_os(errno, "--kallsyms: cannot read %s", kallsyms);
	uint64_t key;
	int root = symfs ? fg_foreign_directory(NULL, FG_OUR_ROOT, symfs, &key) : FG_OUR_ROOT;
	if (symfs && root < 0)
		return fg_error_os(errno, "--symfs: cannot read the directory %s", symfs);
	past->root = root;
	return NULL;
}

void fg_past_deinit(struct fg_past *past)
{
	fg_close_at(&past->root);
	free(past->cache);
	fg_vec_deinit(&past->modules);
	fg_strings_deinit(&past->texts);
	fg_map_deinit(&past->id_of_path);
}

const char *fg_past_keep(struct fg_past *past, const char *text)
{
	return fg_string(&past->texts, fg_intern(&past->texts, text));
}

/* perf calls the kernel by the path of its vmlinux where it found one. */
static bool is_core(const char *path)
{
	return fg_starts_with(path, KERNEL) || fg_starts_with(fg_base_name(path), "vmlinux");
}

void fg_past_add_build_id(struct fg_past *past, const char *path, bool in_kernel, const uint8_t *id,
			  size_t size)
{
	struct fg_build_id spelled = fg_build_id_of(id, size);
	if (!spelled.text[strspn(spelled.text, "0")])
		return;
	uint32_t key = fg_intern(&past->texts, in_kernel && is_core(path) ? KERNEL : path);
	uint64_t text = fg_intern(&past->texts, spelled.text);
	uint64_t old = fg_map_get(&past->id_of_path, key);
	/* Containers have different files at one path, and nothing says which process had which. */
	fg_map_put(&past->id_of_path, key, old && old != text ? SEVERAL_IDS : text);
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" and "[snd_pcm]" are both "snd_pcm". */
static const char *module_name(struct fg_past *past, const char *path)
{
	const char *start = *path == '[' ? path + 1 : fg_base_name(path);
	FG_AUTO_FREE char *name = fg_strndup(start, strcspn(start, ".]"));
	for (char *at = name; (at = strchr(at, '-'));)
		*at = '_';
	return fg_past_keep(past, name);
}

void fg_past_add_kernel_mapping(struct fg_past *past, const char *path, uint64_t start,
				uint64_t size, uint64_t offset)
{
	if (fg_starts_with(path, KERNEL)) {
		/* The offset is the address of the symbol that follows the name. */
		if (offset && path[strlen(KERNEL)]) {
			past->kernel_mark = fg_past_keep(past, path + strlen(KERNEL));
			past->kernel_mark_address = offset;
		}
	} else if (start && (*path == '/' || *path == '[') && !is_core(path) &&
		   past->modules.len < MOST_MODULES) {
		fg_vec_push(&past->modules,
			    (struct fg_past_module){ start, size, module_name(past, path),
						     fg_past_keep(past, path) });
	}
}

struct fg_build_id fg_past_build_id(const struct fg_past *past, const char *path)
{
	struct fg_build_id id = { 0 };
	uint32_t key = fg_strings_find(&past->texts, path, strlen(path));
	uint32_t text = key ? (uint32_t)fg_map_get(&past->id_of_path, key) : 0;
	if (text != SEVERAL_IDS)
		memcpy(id.text, fg_string(&past->texts, text), fg_string_size(&past->texts, text));
	return id;
}

struct fg_build_id fg_past_kernel_build_id(const struct fg_past *past, const char *module)
{
	fg_vec_each(each, &past->modules)
		if (module && fg_text_equal(each->name, module))
			return fg_past_build_id(past, each->path);
	return fg_past_build_id(past, module ? "" : KERNEL);
}

/* Old versions of perf let each module reach to the end of memory, so the nearest start wins. */
const struct fg_past_module *fg_past_module_at(const struct fg_past *past, uint64_t address)
{
	const struct fg_past_module *found = NULL;
	fg_vec_each(module, &past->modules)
		if (address >= module->start && address - module->start < module->size &&
		    (!found || module->start >= found->start))
			found = module;
	/* On 32-bit Arm the modules lie below the kernel. */
	uint64_t core = past->kernel_mark_address;
	return found && found->start < core && core <= address ? NULL : found;
}

bool fg_past_is_ours(const struct fg_past *past)
{
	struct utsname names;
	return past->host && uname(&names) == 0 && fg_text_equal(past->host, names.nodename);
}

bool fg_past_ran_our_kernel(const struct fg_past *past)
{
	struct utsname names;
	if (!fg_past_is_ours(past) || !past->release || uname(&names) != 0 ||
	    !fg_text_equal(past->release, names.release))
		return false;
	struct fg_build_id recorded = fg_past_kernel_build_id(past, NULL);
	return !recorded.text[0] ||
	       fg_is_recorded_id(recorded.text, fg_running_build_id("/sys", NULL).text);
}

char *fg_past_cached_path(const struct fg_past *past, const char *build_id, const char *part)
{
	if (!past->cache || strlen(build_id) <= 2)
		return NULL;
	return fg_format("%s/.build-id/%.2s/%s%s%s", past->cache, build_id, build_id + 2,
			 *part ? "/" : "", part);
}

bool fg_past_open_cached(const struct fg_past *past, struct fg_elf *elf, const char *build_id,
			 const char *part)
{
	/* Before Linux 4.8, perf's link led to the file itself and not to a directory. */
	const char *const parts[] = { part, "" };
	fg_array_each(each, parts) {
		FG_AUTO_FREE char *path = fg_past_cached_path(past, build_id, *each);
		if (!path)
			return false;
		if (fg_elf_open(elf, FG_OUR_ROOT, path) == 0 &&
		    fg_is_recorded_id(build_id, elf->build_id.text))
			return true;
		fg_elf_deinit(elf);
	}
	return false;
}
