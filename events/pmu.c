#include "parse.h"
#include <dirent.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/units.h>
#include <inttypes.h>

#define DEVICES "%s/bus/event_source/devices"
#define LARGEST_CPU 65535

static void list_directory(const char *path, struct fg_words *names)
{
	DIR *directory = opendir(path);
	if (!directory)
		return;
	static const char *const notes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	for (struct dirent *entry; (entry = readdir(directory));) {
		bool wanted = entry->d_name[0] != '.';
		fg_array_each(note, notes)
			wanted &= !fg_ends_with(entry->d_name, *note);
		if (wanted)
			fg_words_add(names, entry->d_name);
	}
	closedir(directory);
	fg_words_sort(names);
}

static void list_part(const char *sys, const char *pmu, const char *part, struct fg_words *names)
{
	FG_AUTO_FREE char *path = fg_format(DEVICES "/%s/%s", sys, pmu, part);
	list_directory(path, names);
}

void fg_pmu_names(const char *sys, bool cores, struct fg_words *names)
{
	FG_AUTO_WORDS struct fg_words all = { 0 };
	list_part(sys, ".", ".", &all);
	fg_vec_each(name, &all) {
		FG_AUTO_FREE char *cpus = fg_read_text(DEVICES "/%s/cpus", sys, *name);
		if (!cores || cpus || fg_text_equal(*name, "cpu"))
			fg_words_add(names, *name);
	}
}

void fg_pmu_aliases(const char *sys, const char *pmu, struct fg_words *names)
{
	list_part(sys, pmu, "events", names);
}

bool fg_pmu_find(const char *sys, const char *pmu, struct fg_event_code *code)
{
	int64_t type = fg_read_number(-1, DEVICES "/%s/type", sys, pmu);
	if (type < 0)
		return false;
	code->type = (uint32_t)type;
	FG_AUTO_FREE char *cpus = fg_read_text(DEVICES "/%s/cpus", sys, pmu);
	if (cpus)
		fg_error_destroy(fg_parse_ids(cpus, true, 0, LARGEST_CPU, &code->cpus));
	return true;
}

bool fg_pmu_is_uncore(const char *sys, const char *pmu)
{
	FG_AUTO_FREE char *mask = fg_read_text(DEVICES "/%s/cpumask", sys, pmu);
	/* AMD's instruction-based sampling is per core, with or without a mask. */
	return mask && !fg_starts_with(pmu, "ibs_");
}

/* A format such as "config:0-7,32-35" takes the value's bits from the lowest up. */
static struct fg_error *deposit(const char *format, uint64_t value, struct fg_event_code *code)
{
	static const char *const words[] = { "config:", "config1:", "config2:" };
	size_t word = 0;
	while (word < FG_COUNT(words) && !fg_starts_with(format, words[word]))
		word++;
	FG_AUTO_VEC struct fg_ids bits = { 0 };
	FG_AUTO_ERROR struct fg_error *error =
		word < FG_COUNT(words)
			? fg_parse_ids(format + strlen(words[word]), true, 0, 63, &bits)
			: NULL;
	if (error || !bits.len)
		return fg_error_new(FG_ERROR_USAGE, "its format, '%s', is not supported", format);
	if (bits.len < 64 && value >> bits.len)
		return fg_error_new(FG_ERROR_USAGE, "0x%" PRIx64 " is above its most, 0x%" PRIx64,
				    value, (UINT64_C(1) << bits.len) - 1);
	for (unsigned bit = 0; bit < 64; bit++) {
		if (!fg_ids_contain(&bits, bit))
			continue;
		code->config[word] &= ~(UINT64_C(1) << bit);
		code->config[word] |= (value & 1) << bit;
		value >>= 1;
	}
	return NULL;
}

static struct fg_error *no_such_term(const char *sys, const char *pmu, const char *name)
{
	FG_AUTO_WORDS struct fg_words choices = { 0 };
	list_part(sys, pmu, "format", &choices);
	fg_pmu_aliases(sys, pmu, &choices);
	return fg_advise_choices(
		fg_error_new(FG_ERROR_USAGE, "the PMU %s has no term or event '%s'", pmu, name),
		name, &choices);
}

static struct fg_error *apply_field(const char *sys, const char *pmu, const char *term,
				    struct fg_event_code *code)
{
	FG_AUTO_FREE char *name = fg_strndup(term, strcspn(term, "="));
	const char *equals = strchr(term, '=');
	FG_AUTO_FREE char *format = fg_read_text(DEVICES "/%s/format/%s", sys, pmu, name);
	if (!format && fg_starts_with(name, "config") && strlen(name) <= strlen("config1"))
		format = fg_format("%s:0-63", name);
	if (!format)
		return no_such_term(sys, pmu, name);
	uint64_t value = 1;
	struct fg_error *error = equals ? fg_parse_number(equals + 1, 0, UINT64_MAX, &value) : NULL;
	return fg_error_within(error ?: deposit(format, value, code), "%s", name);
}

bool fg_parse_raw(const char *term, uint64_t *config)
{
	const char *digits = term + (fg_starts_with(term, "r0x") ? 3 : *term == 'r');
	size_t size = strspn(digits, "0123456789abcdefABCDEF");
	if (digits == term || !size || size > 16 || digits[size])
		return false;
	*config = strtoull(digits, NULL, 16);
	return true;
}

struct fg_error *fg_pmu_apply(const char *sys, const char *pmu, const char *term,
			      struct fg_event_code *code)
{
	FG_AUTO_WORDS struct fg_words aliases = { 0 };
	fg_pmu_aliases(sys, pmu, &aliases);
	fg_vec_each(alias, &aliases) {
		if (strcasecmp(*alias, term) != 0)
			continue;
		FG_AUTO_FREE char *text = fg_read_text(DEVICES "/%s/events/%s", sys, pmu, *alias);
		FG_AUTO_WORDS struct fg_words fields = { 0 };
		fg_words_split(&fields, text ?: "", ',');
		/* A '?' is for a later term to fill in. */
		fg_vec_each(field, &fields)
			if (!fg_ends_with(*field, "=?") && !fg_is_own_term(*field))
				FG_TRY(apply_field(sys, pmu, *field, code));
		return NULL;
	}
	return fg_parse_raw(term, &code->config[0]) ? NULL : apply_field(sys, pmu, term, code);
}

void fg_event_codes_deinit(struct fg_event_codes *codes)
{
	fg_vec_each(code, codes)
		fg_vec_deinit(&code->cpus);
	fg_vec_deinit(codes);
}
