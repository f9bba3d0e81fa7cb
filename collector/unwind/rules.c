#include "rules.h"
#include <dwarf.h>
#include <string.h>

/* Entry code that has no tables, as the dynamic linker's, makes its calls within this much. */
#define ENTRY_CODE_SIZE 96

struct fg_code {
	struct fg_map rule_at_offset;
};

static bool begins_threads(const char *function)
{
	static const char *const names[] = {
		"main",
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"start_thread",
		"clone",
		"clone3",
		"__clone",
		"__clone3",
		"runtime.goexit",
		"runtime.mstart",
		"runtime.mcall",
		"runtime.morestack",
		"runtime.rt0_go",
	};
	fg_array_each(name, names)
		if (fg_starts_with(function, *name)) {
			const char *rest = function + strlen(*name);
			if (!*rest || fg_text_equal(rest, ".abi0"))
				return true;
		}
	return false;
}

static struct fg_code *code_of(struct fg_rules *rules, const struct fg_image *image)
{
	struct fg_code *code = fg_map_get_pointer(&rules->code_of_image, (uintptr_t)image);
	if (!code) {
		code = fg_arena_alloc(&rules->arena, sizeof(*code));
		fg_map_put_pointer(&rules->code_of_image, (uintptr_t)image, code);
	}
	return code;
}

bool fg_rules_find(struct fg_rules *rules, struct fg_process *process, uint64_t address,
		   struct fg_site *site)
{
	struct fg_mapping *mapping = site->mapping;
	if (!mapping || address < mapping->start || address >= mapping->end) {
		mapping = fg_tasks_mapping(rules->tasks, process, address);
		if (!mapping)
			return false;
		if (!mapping->code) {
			mapping->code = code_of(rules, mapping->image);
			if (fg_image_is_jit(mapping->image))
				mapping->offset = mapping->start;
		}
	}
	uint64_t offset = address - mapping->start + mapping->offset;
	struct fg_frame_rule *rule = fg_map_get_pointer(&mapping->code->rule_at_offset, offset);
	if (!rule) {
		rule = fg_arena_alloc(&rules->arena, sizeof(*rule));
		rule->location = fg_symbols_locate(rules->tasks->symbols, mapping->image, offset);
		rule->near_the_root =
			begins_threads(fg_profile_function(rules->tasks->profile, rule->location));
		fg_map_put_pointer(&mapping->code->rule_at_offset, offset, rule);
	}
	*site = (struct fg_site){ mapping, offset, rule };
	return true;
}

enum saving {
	SAVING_UNDEFINED,
	SAVING_SIMPLE,
	SAVING_GENERAL,
};

static enum saving read_saving(Dwarf_Frame *frame, int number, int32_t *at)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;
	*at = FG_NOT_SAVED;
	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return SAVING_GENERAL;
	if (!count)
		return ops ? SAVING_UNDEFINED : SAVING_SIMPLE;
	if (count > 2 || ops[0].atom != DW_OP_call_frame_cfa ||
	    (count == 2 && ops[1].atom != DW_OP_plus_uconst))
		return SAVING_GENERAL;
	int64_t offset = count == 2 ? (int64_t)ops[1].number : 0;
	if (offset <= INT32_MIN || offset > INT32_MAX)
		return SAVING_GENERAL;
	*at = (int32_t)offset;
	return SAVING_SIMPLE;
}

/* The tables of glibc's lazy binder on arm64 leave out of its frame what the PLT has pushed. */
static void enclose_return_address(struct fg_frame_rule *rule)
{
	if (rule->return_at != 8 || rule->cfa_offset > INT32_MAX - 16 ||
	    rule->fp_at != FG_NOT_SAVED || rule->spare_at != FG_NOT_SAVED)
		return;
	rule->cfa_offset += 16;
	rule->return_at -= 16;
}

static enum fg_frame_rule_kind digest(const struct fg_arch *arch, Dwarf_Frame *frame,
				      struct fg_frame_rule *rule)
{
	int column = dwarf_frame_info(frame, NULL, NULL, &rule->signal);
	Dwarf_Op *cfa;
	size_t count;
	if (column < 0 || column >= FG_MOST_REGISTERS ||
	    dwarf_frame_cfa(frame, &cfa, &count) != 0 || !count)
		return FG_RULE_NONE;
	enum saving return_address = read_saving(frame, column, &rule->return_at);
	if (return_address == SAVING_UNDEFINED)
		return FG_RULE_ROOT;
	/* Tables say nothing of saved registers that they leave alone, so undefined means that. */
	bool simple = read_saving(frame, arch->fp, &rule->fp_at) != SAVING_GENERAL;
	simple &= read_saving(frame, arch->spare, &rule->spare_at) != SAVING_GENERAL;
	simple &=
		return_address == SAVING_SIMPLE && column == arch->return_address && !rule->signal;
	int64_t offset = (int64_t)cfa->number2;
	if (!simple || count != 1 || cfa->atom != DW_OP_bregx || cfa->number >= FG_MOST_REGISTERS ||
	    offset != (int32_t)offset) {
		rule->keeps_chain = !rule->signal && cfa->atom == DW_OP_breg0 + arch->fp;
		return FG_RULE_GENERAL;
	}
	rule->cfa_register = (uint8_t)cfa->number;
	rule->cfa_offset = (int32_t)offset;
	if (arch->has_link_register)
		enclose_return_address(rule);
	bool has_record = rule->fp_at != FG_NOT_SAVED &&
			  rule->return_at == (int64_t)rule->fp_at + fg_word_size(arch);
	rule->keeps_chain =
		has_record && (arch->has_link_register || rule->cfa_register == arch->fp);
	return FG_RULE_SIMPLE;
}

static Dwarf_Frame *find_frame(struct fg_image *image, uint64_t offset, enum fg_cfi_source *source)
{
	uint64_t address;
	if (fg_image_is_jit(image) || !fg_image_address(image, offset, &address))
		return NULL;
	for (*source = FG_CFI_EH_FRAME; *source <= FG_CFI_DEBUG_FRAME; ++*source) {
		Dwarf_CFI *table = fg_image_cfi(image, *source);
		Dwarf_Frame *frame;
		if (table && dwarf_cfi_addrframe(table, address, &frame) == 0)
			return frame;
	}
	return NULL;
}

/* Code that returns from a signal ends with its system call, so in that call pc is just past it. */
static Dwarf_Frame *find_signal_frame(struct fg_image *image, uint64_t offset,
				      enum fg_cfi_source *source)
{
	enum fg_cfi_source found;
	FG_AUTO_FREE Dwarf_Frame *frame = find_frame(image, offset, &found);
	bool signal = false;
	if (!frame || dwarf_frame_info(frame, NULL, NULL, &signal) < 0 || !signal)
		return NULL;
	*source = found;
	return fg_steal(frame);
}

/* The site is the byte before that code, or either instruction, or the end of its system call. */
static bool returns_from_signal(const struct fg_arch *arch, const struct fg_site *site)
{
	struct fg_image *image = site->mapping->image;
	if (!arch || !arch->signal_return_code || fg_image_is_jit(image))
		return false;
	uint64_t start = site->offset + (site->offset & 1);
	for (uint64_t back = 0; back <= (site->offset & 1 ? 0 : 8) && back <= start; back += 4) {
		uint64_t code;
		if (fg_image_read(image, start - back, &code, sizeof(code)) &&
		    code == arch->signal_return_code)
			return true;
	}
	return false;
}

void fg_rules_read(struct fg_rules *rules, const struct fg_site *site)
{
	struct fg_frame_rule *rule = site->rule;
	if (rule->kind != FG_RULE_UNREAD)
		return;
	struct fg_image *image = site->mapping->image;
	const struct fg_arch *arch =
		rules->arch && fg_image_is_narrow(image) ? rules->arch->narrow : rules->arch;
	enum fg_cfi_source source = FG_CFI_EH_FRAME;
	FG_AUTO_FREE Dwarf_Frame *frame = arch ? find_frame(image, site->offset, &source) : NULL;
	if (arch && !frame && site->offset)
		frame = find_signal_frame(image, site->offset - 1, &source);
	rule->kind = frame ? digest(arch, frame, rule) : FG_RULE_NONE;
	if (rule->kind == FG_RULE_NONE && returns_from_signal(arch, site)) {
		rule->kind = FG_RULE_SIGNAL;
		rule->signal = true;
	}
	if (rule->kind == FG_RULE_GENERAL) {
		rule->frame = fg_steal(frame);
		fg_vec_push(&rules->frames, rule->frame);
	}
	uint64_t entry;
	bool at_entry = !fg_image_is_jit(image) && fg_image_entry(image, &entry) &&
			site->offset - entry < ENTRY_CODE_SIZE;
	if (rule->kind == FG_RULE_NONE && at_entry)
		rule->kind = FG_RULE_ROOT;
	rule->from_eh_frame = source == FG_CFI_EH_FRAME;
	rule->keeps_chain |= rule->kind == FG_RULE_NONE;
}

void fg_rules_deinit(struct fg_rules *rules)
{
	fg_map_each(slot, &rules->code_of_image)
		fg_map_deinit(&((struct fg_code *)fg_map_slot_pointer(slot))->rule_at_offset);
	fg_map_deinit(&rules->code_of_image);
	fg_vec_each(frame, &rules->frames)
		free(*frame);
	fg_vec_deinit(&rules->frames);
	fg_arena_deinit(&rules->arena);
}
