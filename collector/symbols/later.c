#include "functions.h"
#include "inlines.h"
#include <fgtrace/base/units.h>
#include <fgtrace/collector/symbols.h>

struct shortfall {
	size_t count;
	const char *example;
};

struct namer {
	struct fg_profile *profile;
	struct fg_debug_dirs dirs;
	struct shortfall unplaced, without_dwarf;
};

/* One row of the profile's binaries, and its locations. */
struct task {
	const char *path, *build_id;
	uint64_t bias;
	struct fg_sites sites;
};

static void fall_short(struct shortfall *shortfall, const char *path)
{
	if (!shortfall->count++)
		shortfall->example = path;
}

static bool open_binary(struct namer *namer, const struct task *task, struct fg_elf *elf)
{
	return fg_debug_open(elf, FG_OUR_ROOT, task->path, task->build_id, ".text") ||
	       fg_debug_dirs_open(&namer->dirs, elf, task->build_id, ".text");
}

/* Turns the sites' offsets into addresses. A debug file cannot, as it has lost its offsets. */
static bool place_sites(struct namer *namer, struct task *task)
{
	FG_AUTO_ELF struct fg_elf binary = { 0 };
	if (task->bias == FG_UNKNOWN_BIAS && !open_binary(namer, task, &binary))
		return false;
	fg_vec_each(site, &task->sites) {
		if (task->bias != FG_UNKNOWN_BIAS)
			site->address += task->bias;
		else if (!fg_elf_address(&binary, site->address, &site->address))
			site->address = 0;
	}
	fg_sort_by_address(&task->sites);
	return true;
}

static bool is_unnamed(const struct fg_profile *profile, const struct fg_inline_site *site)
{
	return !*fg_profile_function(profile, site->location);
}

static bool has_unnamed(const struct fg_profile *profile, const struct task *task)
{
	fg_vec_each(site, &task->sites)
		if (is_unnamed(profile, site))
			return true;
	return false;
}

static void name_from(struct fg_profile *profile, const struct task *task, struct fg_elf *elf)
{
	FG_AUTO(fg_functions_deinit) struct fg_functions functions = { elf };
	FG_AUTO(fg_function_names_deinit)
	struct fg_function_names names = { .strings = &profile->strings };
	fg_vec_each(site, &task->sites) {
		if (!is_unnamed(profile, site))
			continue;
		struct fg_function function = fg_functions_find(&functions, site->address, &names);
		uint64_t offset = profile->locations.items[site->location].offset;
		if (function.name)
			fg_profile_name(profile, site->location, function.name,
					fg_sub_capped(offset, site->address - function.span.start),
					NULL);
	}
}

/* A debug file has the symbols, but only the binary has Go's table and the stubs. */
static void add_names(struct namer *namer, const struct task *task)
{
	static const char *const sections[] = { ".symtab", ".text" };
	fg_array_each(section, sections) {
		FG_AUTO_ELF struct fg_elf elf = { 0 };
		if (has_unnamed(namer->profile, task) &&
		    fg_debug_dirs_open(&namer->dirs, &elf, task->build_id, *section))
			name_from(namer->profile, task, &elf);
	}
}

static bool open_dwarf(struct namer *namer, const struct task *task, struct fg_elf *debug)
{
	const char *section = ".debug_info";
	if (fg_debug_open(debug, FG_OUR_ROOT, task->path, task->build_id, section) ||
	    fg_debug_open_installed(debug, FG_OUR_ROOT, task->build_id, section) ||
	    fg_debug_dirs_open(&namer->dirs, debug, task->build_id, section))
		return true;
	FG_AUTO_ELF struct fg_elf binary = { 0 };
	return fg_debug_open(&binary, FG_OUR_ROOT, task->path, task->build_id, NULL) &&
	       fg_debug_open_for(debug, FG_OUR_ROOT, task->path, &binary);
}

static bool add_inlines(struct namer *namer, struct task *task)
{
	struct fg_profile *profile = namer->profile;
	FG_AUTO_ELF struct fg_elf debug = { 0 };
	if (!open_dwarf(namer, task, &debug))
		return false;
	name_from(profile, task, &debug);
	bool whole = fg_inlines_find(&debug, &namer->dirs, &task->sites, &profile->strings);
	fg_vec_each(site, &task->sites) {
		struct fg_location location = profile->locations.items[site->location];
		struct fg_name name = profile->names.items[location.name];
		if (site->inlined.len)
			fg_profile_name(profile, site->location, name.function,
					location.name ? name.start : location.offset,
					&site->inlined);
		fg_vec_deinit(&site->inlined);
	}
	return whole;
}

static void name_binary(struct namer *namer, struct task *task, bool inlines)
{
	if (!task->sites.len || (!inlines && !has_unnamed(namer->profile, task)))
		return;
	if (!place_sites(namer, task)) {
		if (*task->build_id)
			fall_short(&namer->unplaced, task->path);
		return;
	}
	add_names(namer, task);
	if (inlines && !add_inlines(namer, task) && task->path[0] != '[')
		fall_short(&namer->without_dwarf, task->path);
}

static void tell(struct fg_profile *profile, const char *code, struct shortfall shortfall,
		 const char *what, const char *why, const char *remedy)
{
	if (shortfall.count)
		fg_profile_notice(profile, code, NULL, remedy, "%s are missing from %s %s %s%s %s.",
				  what, fg_show_count(shortfall.count).text,
				  shortfall.count == 1 ? "binary" : "binaries", why,
				  shortfall.count == 1 ? ":" : ", such as", shortfall.example);
	else
		fg_profile_withdraw_notice(profile, code, NULL);
}

struct fg_error *fg_symbols_name_later(struct fg_profile *profile, const struct fg_naming *naming)
{
	struct namer namer = { profile, { &naming->debug_dirs } };
	FG_TRY(fg_debug_dirs_check(&namer.dirs));
	if (!naming->debug_dirs.len && !naming->inlines)
		return NULL;

	FG_AUTO_FREE struct task *tasks = fg_alloc(profile->binaries.len, sizeof(*tasks));
	for (uint32_t i = 1; i < profile->locations.len; i++) {
		const struct fg_location *location = &profile->locations.items[i];
		if (location->kind == FG_LOCATION_USER)
			fg_vec_push(&tasks[location->binary].sites,
				    (struct fg_inline_site){ location->offset, i });
	}
	for (size_t i = 0; i < profile->binaries.len; i++) {
		const struct fg_binary *binary = &profile->binaries.items[i];
		tasks[i].path = fg_profile_text(profile, binary->path);
		tasks[i].build_id = fg_profile_text(profile, binary->build_id);
		tasks[i].bias = binary->bias;
		if (*tasks[i].path)
			name_binary(&namer, &tasks[i], naming->inlines);
		fg_vec_deinit(&tasks[i].sites);
	}
	fg_debug_dirs_deinit(&namer.dirs);

	tell(profile, "binary-layout", namer.unplaced, "Names", "that the recorder could not open",
	     "Put a copy of the binary itself in a directory given to --debug-dir.");
	if (naming->inlines)
		tell(profile, "inlines", namer.without_dwarf, "Inlined functions",
		     "for which no usable DWARF was found",
		     "Install the debug files or pass them to --debug-dir; build with -g and -Wl,--build-id.");
	return NULL;
}
