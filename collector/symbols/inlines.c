#include "inlines.h"
#include "cfi.h"
#include "spelling.h"
#include <dwarf.h>
#include <limits.h>

#define LARGEST_DWARF ((uint64_t)4 << 30)
#define MOST_DEPTH 256

/* Without .gnu_debugaltlink, libdw opens no file by itself. */
static const char *const sections[] = {
	"debug_info",	  "debug_abbrev",      "debug_str",
	"debug_line_str", "debug_str_offsets", "debug_addr",
	"debug_ranges",	  "debug_rnglists",    NULL,
};

struct walk {
	struct fg_sites *sites;
	struct fg_strings *strings;
};

typedef void visitor(struct walk *walk, Dwarf_Die *entry, struct fg_inline_site *site,
		     uint64_t function);

/* Visits the sites in an entry's code, if there is a visitor. Returns whether there are any. */
static bool visit_sites(struct walk *walk, Dwarf_Die *entry, visitor *visit, uint64_t function)
{
	bool any = false;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		/* Linkers put the code that they have dropped at 0 or 1. */
		if (start <= 1)
			continue;
		struct fg_sites *sites = walk->sites;
		for (size_t i = fg_count_up_to(sites, start - 1);
		     i < sites->len && sites->items[i].address < end; i++) {
			if (!visit)
				return true;
			visit(walk, entry, &sites->items[i], function);
			any = true;
		}
	}
	return any;
}

/* Each unit that used a template describes the one copy that was kept. */
static void claim(struct walk *walk, Dwarf_Die *entry, struct fg_inline_site *site,
		  uint64_t function)
{
	(void)walk;
	(void)entry;
	site->owner = site->owner ?: function;
}

static const char *name_of(Dwarf_Die *entry)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	fg_array_each(name, names) {
		Dwarf_Attribute attribute;
		const char *text = dwarf_formstring(dwarf_attr_integrate(entry, *name, &attribute));
		if (text && *text)
			return text;
	}
	return NULL;
}

static void add_inlined(struct walk *walk, Dwarf_Die *entry, struct fg_inline_site *site,
			uint64_t function)
{
	if (site->owner != function || site->cut)
		return;
	const char *name = name_of(entry);
	site->cut = !name || site->inlined.len == MOST_DEPTH;
	if (site->cut)
		return;
	FG_AUTO_FREE char *spelt = fg_spell_symbol(name);
	fg_vec_push(&site->inlined, fg_intern(walk->strings, spelt));
}

/* Functions turn up in namespaces, in classes and in other functions, so all of a unit is read. */
static void walk_unit(struct walk *walk, Dwarf_Die *unit)
{
	struct level {
		Dwarf_Die entry;
		uint64_t function; /* that holds it, if that has sites */
	} levels[MOST_DEPTH];
	levels[0].function = 0;
	size_t depth = dwarf_child(unit, &levels[0].entry) == 0;
	while (depth) {
		Dwarf_Die *entry = &levels[depth - 1].entry;
		uint64_t function = levels[depth - 1].function;
		int tag = dwarf_tag(entry);
		if (tag == DW_TAG_subprogram) {
			function = dwarf_dieoffset(entry);
			if (!visit_sites(walk, entry, claim, function))
				function = 0;
		} else if (tag == DW_TAG_inlined_subroutine && function) {
			visit_sites(walk, entry, add_inlined, function);
		}
		if (depth < MOST_DEPTH && dwarf_child(entry, &levels[depth].entry) == 0) {
			levels[depth++].function = function;
			continue;
		}
		while (depth &&
		       dwarf_siblingof(&levels[depth - 1].entry, &levels[depth - 1].entry) != 0)
			depth--;
	}
}

/* The section holds a path and a build id. */
static bool open_shared(struct fg_elf *shared, struct fg_cursor link, const char *beside,
			struct fg_debug_dirs *dirs)
{
	const char *path = fg_cursor_string(&link);
	struct fg_build_id id = fg_build_id_of(link.at, link.left);
	int directory_size = path[0] == '/' ? 0 : (int)(fg_base_name(beside) - beside);
	FG_AUTO_FREE char *whole = fg_format("%.*s%s", directory_size, beside, path);
	return fg_debug_open(shared, FG_OUR_ROOT, whole, id.text, NULL) ||
	       fg_debug_open_installed(shared, FG_OUR_ROOT, id.text, NULL) ||
	       fg_debug_dirs_open(dirs, shared, id.text, NULL);
}

bool fg_inlines_find(struct fg_elf *debug, struct fg_debug_dirs *dirs, struct fg_sites *sites,
		     struct fg_strings *strings)
{
	/* These two serve as guards: they end the DWARF, and then its file's handle. */
	FG_AUTO(fg_cfi_deinit) struct fg_cfi shared = { 0 };
	FG_AUTO(fg_cfi_deinit) struct fg_cfi own = { 0 };
	own.dwarf = fg_dwarf_begin(debug, sections, LARGEST_DWARF, &own.handle);
	if (!own.dwarf)
		return false;

	FG_AUTO_BUFFER struct fg_buffer bytes = { 0 };
	struct fg_cursor link =
		fg_elf_read(debug, fg_elf_section(debug, ".gnu_debugaltlink"), PATH_MAX, &bytes);
	FG_AUTO_ELF struct fg_elf shared_file = { 0 };
	FG_AUTO_FREE char *path = fg_foreign_path(&debug->file);
	if (link.left && open_shared(&shared_file, link, path ?: "", dirs))
		shared.dwarf =
			fg_dwarf_begin(&shared_file, sections, LARGEST_DWARF, &shared.handle);
	if (shared.dwarf)
		dwarf_setalt(own.dwarf, shared.dwarf);

	/* By each unit's own ranges, since clang writes no .debug_aranges. */
	struct walk walk = { sites, strings };
	Dwarf_CU *unit = NULL;
	Dwarf_Die entry;
	uint8_t type;
	while (dwarf_get_units(own.dwarf, unit, &unit, NULL, &type, &entry, NULL) == 0)
		if (type == DW_UT_compile && visit_sites(&walk, &entry, NULL, 0))
			walk_unit(&walk, &entry);
	return unit && (!link.left || shared.dwarf);
}
