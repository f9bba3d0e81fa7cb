#include "survey.h"
#include "../symbols/image.h"
#include "../unwind/rules.h"
#include <string.h>

#define PLACES 500
#define PROLOGUE_SIZE 32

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
static void judge_prologue(struct fg_image *image, uint64_t offset, struct fg_coverage *coverage)
{
	static const struct {
		uint16_t machine;
		const char *bytes;
		size_t size;
	} signs[] = {
		{ EM_X86_64, "\x48\x89\xe5", 3 },      /* mov %rsp, %rbp */
		{ EM_386, "\x89\xe5", 2 },	       /* mov %esp, %ebp */
		{ EM_AARCH64, "\xfd\x03\x00\x91", 4 }, /* mov x29, sp */
	};
	uint64_t start;
	uint64_t end;
	char code[PROLOGUE_SIZE];
	if (!fg_image_function(image, offset, &start, &end) || end - start < sizeof(code) ||
	    !fg_image_read(image, start, code, sizeof(code)))
		return;
	fg_array_each(sign, signs)
		if (sign->machine == image->elf.machine)
			judge(coverage, memmem(code, sizeof(code), sign->bytes, sign->size));
}

/* A leaf, or a prologue, that has put nothing on the stack says nothing about frame pointers. */
static bool has_frame(const struct fg_arch *arch, const struct fg_frame_rule *rule)
{
	return rule->keeps_chain || (rule->kind == FG_RULE_SIMPLE &&
				     rule->cfa_offset > (arch->has_link_register ? 0 : 16));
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
	judge(&facts->names, *fg_profile_function(image->symbols->profile, location));
	fg_rules_read(rules, &site);
	bool described = rules->arch && rule.kind != FG_RULE_NONE;
	judge(&facts->tables, described);
	/* Go keeps them in every function that has a frame, but its tables do not say so. */
	if (image->functions.go.functions.len && rules->arch)
		judge(&facts->frame_pointers, true);
	else if (!described)
		judge_prologue(image, site.offset, &facts->frame_pointers);
	else if (has_frame(rules->arch, &rule))
		judge(&facts->frame_pointers, rule.keeps_chain);
}

static const char *source_of_names(const struct fg_image *image)
{
	const struct fg_functions *functions = &image->functions;
	if (functions->go.functions.len)
		return "Go table";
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
	/* The tables of 32-bit code are not used. */
	FG_AUTO(fg_rules_deinit)
	struct fg_rules rules = { .arch = mapping->image->elf.word_size == 8 ? fg_arch_native()
									     : NULL };
	struct fg_span code = find_code(mapping);
	uint64_t count = fg_min(code.size, PLACES);
	for (uint64_t i = 0; i < count; i++)
		survey_place(&rules, mapping, code.start + fg_scale(code.size, i, count), facts);
	facts->readable = true;
	facts->names_from = source_of_names(mapping->image);
}
