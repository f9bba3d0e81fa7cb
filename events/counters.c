/*
 * Events that a PMU counts and that the catalogue has no name for.
 */
#include "parse.h"
#include <linux/perf_event.h>

#define PMU_TYPE_SHIFT 32

/* Perf's generic names work on any core's PMU, whether or not sysfs spells them so. */
static struct fg_error *apply_term(struct fg_event_spec *spec, const char *sys, const char *pmu,
				   const char *term)
{
	struct fg_event_code *code = fg_vec_last(&spec->codes);
	struct fg_error *error = fg_pmu_apply(sys, pmu, term, code);
	const struct fg_event_type *type = fg_catalogue_find(term);
	if (!type || !fg_event_needs_pmu(type->class))
		return error;
	spec->type.unit = type->unit;
	spec->type.palette = type->palette;
	spec->type.meaning = type->meaning;
	FG_AUTO_WORDS struct fg_words cores = { 0 };
	fg_pmu_names(sys, true, &cores);
	if (!error || !fg_words_contain(&cores, pmu))
		return error;
	fg_error_destroy(error);
	code->config[0] =
		type->config | (cores.len > 1 ? (uint64_t)code->type << PMU_TYPE_SHIFT : 0);
	code->type = fg_event_perf_type(type->class);
	return NULL;
}

static bool is_memory_event(const char *name)
{
	return fg_text_equal(name, "mem-loads") || fg_text_equal(name, "mem-stores");
}

static struct fg_error *add_code(struct fg_event_spec *spec, const char *sys, const char *pmu,
				 const char *alias, const struct fg_words *terms)
{
	fg_pmu_find(sys, pmu, fg_vec_at(&spec->codes, spec->codes.len));
	if (fg_pmu_is_uncore(sys, pmu) && !spec->unavailable)
		spec->unavailable = fg_error_advise(
			fg_error_new(FG_ERROR_UNSUPPORTED, "its PMU takes no samples of tasks"),
			"it has no stacks to graph; 'perf stat -a' can count it");
	if (alias)
		FG_TRY(apply_term(spec, sys, pmu, alias));
	fg_vec_each(term, terms) {
		FG_TRY(apply_term(spec, sys, pmu, *term));
		alias = alias ?: *term;
	}
	/* Intel's memory events count nothing unless they are precise. */
	if (alias && is_memory_event(alias)) {
		spec->modifiers.most_precise = true;
		spec->type.palette = "magenta";
	}
	return NULL;
}

static bool has_alias(const char *sys, const char *pmu, const char *name)
{
	FG_AUTO_WORDS struct fg_words aliases = { 0 };
	fg_pmu_aliases(sys, pmu, &aliases);
	fg_vec_each(alias, &aliases)
		if (strcasecmp(*alias, name) == 0)
			return true;
	return false;
}

static void add_raw(struct fg_event_spec *spec, const char *sys, uint64_t config)
{
	FG_AUTO_WORDS struct fg_words cores = { 0 };
	fg_pmu_names(sys, true, &cores);
	for (size_t i = 0; i < fg_max(cores.len, 1); i++) {
		struct fg_event_code code = { PERF_TYPE_RAW, { config } };
		if (cores.len > 1)
			fg_pmu_find(sys, cores.items[i], &code);
		fg_vec_push(&spec->codes, code);
	}
}

/* A vendor's code means another event on another type of core. */
static void add_vendors(struct fg_event_spec *spec, const char *sys, const char *name)
{
	struct fg_event_code code = { 0 };
	if (!fg_vendor_find(name, &code, &spec->modifiers))
		return;
	FG_AUTO_WORDS struct fg_words cores = { 0 };
	fg_pmu_names(sys, true, &cores);
	fg_vec_each(pmu, &cores) {
		struct fg_event_code core = { 0 };
		if (fg_pmu_find(sys, *pmu, &core) && core.type == code.type && !code.cpus.len)
			code.cpus = core.cpus;
		else
			fg_vec_deinit(&core.cpus);
	}
	fg_vec_push(&spec->codes, code);
}

static struct fg_error *find_codes(struct fg_event_spec *spec, const struct fg_event_text *parts,
				   const struct fg_words *terms, const char *sys)
{
	FG_AUTO_WORDS struct fg_words pmus = { 0 };
	fg_pmu_names(sys, false, &pmus);
	spec->names_pmu = parts->has_terms && fg_words_contain(&pmus, parts->name);
	if (spec->names_pmu)
		return add_code(spec, sys, parts->name, NULL, terms);
	FG_AUTO_WORDS struct fg_words cores = { 0 };
	fg_pmu_names(sys, true, &cores);
	fg_vec_each(pmu, &cores)
		if (has_alias(sys, *pmu, parts->name))
			FG_TRY(add_code(spec, sys, *pmu, parts->name, terms));
	fg_vec_each(pmu, &pmus)
		if (!spec->codes.len && has_alias(sys, *pmu, parts->name))
			FG_TRY(add_code(spec, sys, *pmu, parts->name, terms));
	return NULL;
}

/* On a host without a PMU, what any such host would take is unavailable, and no mistake. */
static struct fg_error *check_core_name(struct fg_event_spec *spec,
					const struct fg_event_text *parts, const char *sys)
{
	const char *name = parts->name;
	bool is_pmu =
		parts->has_terms && (fg_text_equal(name, "cpu") || fg_starts_with(name, "cpu_") ||
				     fg_starts_with(name, "armv"));
	FG_AUTO_WORDS struct fg_words cores = { 0 };
	fg_pmu_names(sys, true, &cores);
	if (is_pmu && cores.len) {
		FG_AUTO_FREE char *choices = fg_words_join(&cores, " and ");
		return fg_error_advise(
			fg_error_new(FG_ERROR_USAGE, "this host has no PMU '%s'", name),
			"its cores have %s", choices);
	}
	if (cores.len || !(is_pmu || is_memory_event(name)))
		return NULL;
	fg_vec_push(&spec->codes, (struct fg_event_code){ PERF_TYPE_RAW });
	spec->unavailable =
		fg_error_advise(fg_error_new(FG_ERROR_UNSUPPORTED, "this host has no hardware PMU"),
				"'fgtrace list cycles' says why");
	return NULL;
}

struct fg_error *fg_parse_counter(struct fg_event_spec *spec, struct fg_event_text *parts,
				  const char *sys)
{
	spec->type = (struct fg_event_type){
		"counter",
		NULL,
		FG_EVENT_PMU,
		0,
		"events",
		"hot",
		"Wide frames cause this hardware event most often.",
		.nearest = "cpu-clock",
	};
	FG_AUTO_WORDS struct fg_words own = { 0 };
	FG_AUTO_WORDS struct fg_words others = { 0 };
	fg_vec_each(term, &parts->terms)
		fg_words_add(fg_is_own_term(*term) ? &own : &others, *term);
	FG_TRY(find_codes(spec, parts, &others, sys));
	if (!spec->codes.len)
		FG_TRY(check_core_name(spec, parts, sys));
	if (spec->codes.len) {
		/* Lists of names have commas between them. */
		FG_AUTO_FREE char *terms = fg_words_join(&others, ":");
		spec->name = fg_format("%s%s%s", parts->name, *terms ? ":" : "", terms);
		fg_words_deinit(&parts->terms);
		parts->terms = own;
		own = (struct fg_words){ 0 };
		return NULL;
	}
	uint64_t config;
	if (fg_parse_raw(parts->name, &config))
		add_raw(spec, sys, config);
	else
		add_vendors(spec, sys, parts->name);
	spec->name = spec->codes.len ? fg_strdup(parts->name) : NULL;
	return NULL;
}
