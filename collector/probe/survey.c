#include "survey.h"
#include "../symbols/image.h"
#include "../unwind/rules.h"
#include <string.h>

#define PLACES 500
#define PROLOGUE_SIZE 32
/* About what the functions in is_glue() take. */
#define GLUE_SIZE 224

enum fg_health fg_coverage_health(struct fg_coverage coverage)
{
	double share = fg_share(coverage.covered, coverage.judged);
	if (!coverage.judged)
		return FG_HEALTH_UNKNOWN;
	return share >= 0.75   ? FG_HEALTH_GOOD
	       : share <= 0.25 ? FG_HEALTH_MISSING
			       : FG_HEALTH_LIMITED;
}

static void judge(struct fg_coverage *coverage, bool covered)
{
	coverage->judged++;
	coverage->covered += covered;
}

/* For code without tables: whether its function begins by pointing at its frame. */
static void judge_prologue(const struct fg_arch *arch, struct fg_image *image, uint64_t offset,
			   struct fg_coverage *coverage)
{
	uint64_t start;
	uint64_t end;
	uint8_t code[PROLOGUE_SIZE];
	if (!arch || !fg_image_function(image, offset, &start, &end) ||
	    end - start < sizeof(code) || !fg_image_read(image, start, code, sizeof(code)))
		return;
	judge(coverage, arch->sets_frame_pointer(code, sizeof(code)));
}

/* A leaf that needs no frame, or a prologue that has yet to make one, says nothing either way. */
static bool has_frame(const struct fg_arch *arch, const struct fg_frame_rule *rule)
{
	if (rule->frame_pointer == FG_FP_SET || rule->kind != FG_RULE_SIMPLE)
		return rule->frame_pointer == FG_FP_SET;
	if (arch->has_link_register)
		return rule->cfa_offset > 0;
	int word = (int)fg_word_size(arch);
	bool just_pushed_fp = rule->cfa_offset == 2 * word && rule->fp_at == -2 * word;
	return rule->cfa_offset > word && !just_pushed_fp;
}

/* The compiler links these, without tables, into every binary; a small one has little else. */
static bool is_glue(const char *function)
{
	static const char *const names[] = { "deregister_tm_clones", "register_tm_clones",
					     "__do_global_dtors_aux", "frame_dummy" };
	fg_array_each(name, names)
		if (fg_text_equal(function, *name))
			return true;
	return false;
}

static void survey_place(struct fg_rules *rules, struct fg_mapping *mapping, uint64_t address,
			 struct fg_binary_facts *facts)
{
	struct fg_image *image = mapping->image;
	struct fg_frame_rule rule = { 0 };
	struct fg_site site = { mapping, .rule = &rule };
	if (!fg_elf_offset(&image->elf, address, &site.offset))
		return;
	uint32_t location = fg_symbols_locate(image->symbols, image, site.offset);
	const char *function = fg_profile_function(image->symbols->profile, location);
	/* Where every function has a name, the rest is padding. */
	if (is_glue(function) || (facts->names_from && !*function))
		return;
	judge(&facts->names, *function);
	fg_rules_read(rules, &site);
	const struct fg_arch *arch =
		rules->arch && fg_image_is_32_bit(image) ? rules->arch->compat : rules->arch;
	bool described = arch && rule.kind != FG_RULE_NONE;
	judge(&facts->tables, described);
	/* A runtime's compiler keeps them in every function that has a frame. */
	if (rule.runtime && arch)
		judge(&facts->frame_pointers, true);
	else if (!described)
		judge_prologue(arch, image, site.offset, &facts->frame_pointers);
	else if (has_frame(arch, &rule))
		judge(&facts->frame_pointers, rule.frame_pointer == FG_FP_SET);
}

static const char *source_of_names(const struct fg_image *image)
{
	const struct fg_functions *functions = &image->functions;
	if (functions->runtime.ops)
		return functions->runtime.ops->table_name;
	if (fg_elf_section_of_type(&functions->debug, SHT_SYMTAB))
		return "debug file";
	if (fg_elf_section_of_type(&image->elf, SHT_SYMTAB))
		return ".symtab";
	return fg_elf_section_of_type(&functions->embedded, SHT_SYMTAB) ? "MiniDebug" : NULL;
}

/* Addresses. Without sections, what is mapped has to do, though it may hold constants too. */
static struct fg_span find_code(const struct fg_mapping *mapping)
{
	struct fg_elf *elf = &mapping->image->elf;
	fg_elf_load_sections(elf);
	const struct fg_section *text = fg_elf_section(elf, ".text");
	if (text)
		return (struct fg_span){ text->address, text->size };
	fg_vec_each(segment, &elf->segments)
		if (segment->code)
			return (struct fg_span){ segment->address, segment->size };
	return (struct fg_span){ 0 };
}

void fg_survey_binary(struct fg_mapping *mapping, struct fg_binary_facts *facts)
{
	struct fg_symbols *symbols = mapping->image->symbols;
	struct fg_tasks tasks = { .profile = symbols->profile, .symbols = symbols };
	FG_AUTO(fg_rules_deinit)
	struct fg_rules rules = { .tasks = &tasks, .arch = fg_arch_native() };
	struct fg_span code = find_code(mapping);
	uint64_t count = fg_min(code.size, PLACES);
	/* This loads the symbols. */
	fg_symbols_locate(mapping->image->symbols, mapping->image, mapping->offset);
	facts->readable = true;
	facts->names_from = source_of_names(mapping->image);
	for (uint64_t i = 0; i < count; i++)
		survey_place(&rules, mapping, code.start + fg_scale(code.size, i, count), facts);
	/* In a stripped binary the glue cannot be told from other code, so it is allowed for. */
	if (!facts->names_from)
		facts->tables.judged -=
			(unsigned)fg_min(facts->tables.judged - facts->tables.covered,
					 fg_scale(count, GLUE_SIZE, code.size));
}
