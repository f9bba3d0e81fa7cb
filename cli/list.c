#include "flags.h"
#include <fgtrace/collector/collector.h>
#include <fnmatch.h>
#include <string.h>

struct lister {
	const char *pattern; /* NULL for all */
	struct fg_tracefs *tracefs;
	struct fg_prober *prober;
	struct fg_words reasons; /* for the events that do not work; each is told once */
	size_t shown;
};

static char *with_dashes(const char *text)
{
	char *plain = fg_strdup(text);
	for (char *at = plain; (at = strchr(at, '_'));)
		*at = '-';
	return plain;
}

/* A glob must match the whole name; other text may be any part of it. */
static bool matches(const struct lister *lister, const char *name)
{
	if (!lister->pattern || !name)
		return name;
	FG_AUTO_FREE char *pattern = with_dashes(lister->pattern);
	FG_AUTO_FREE char *plain = with_dashes(name);
	return strcasestr(plain, pattern) || fnmatch(pattern, plain, FNM_CASEFOLD) == 0;
}

/* "yes", or "no [N]" with the number of a reason. Takes the error. */
static char *verdict(struct lister *lister, struct fg_error *taken)
{
	FG_AUTO_ERROR struct fg_error *error = taken;
	if (!error)
		return fg_strdup("yes");
	FG_AUTO_FREE char *reason = fg_format("%s%s%s", error->message, error->remedy ? ":\n" : "",
					      error->remedy ?: "");
	size_t at = 0;
	while (at < lister->reasons.len && !fg_text_equal(lister->reasons.items[at], reason))
		at++;
	if (at == lister->reasons.len)
		fg_words_add(&lister->reasons, reason);
	return fg_format("no [%zu]", at + 1);
}

static void list_class(struct lister *lister, enum fg_event_class class, const char *title)
{
	size_t count;
	const struct fg_event_type *types = fg_catalogue(&count);
	for (const struct fg_event_type *type = types; type < types + count; type++) {
		if (type->class != class ||
		    !(matches(lister, type->name) || matches(lister, type->alias)))
			continue;
		if (title)
			printf("%s%s:\n", lister->shown ? "\n" : "", fg_steal(title));
		FG_AUTO_FREE char *works = verdict(
			lister, fg_prober_try(lister->prober, &(struct fg_event_spec){ *type }));
		printf("  %-26s %-7s %s", type->name, works, type->meaning);
		printf(type->alias ? " Also %s.\n" : "\n", type->alias);
		lister->shown++;
	}
}

static void list_tracepoints(struct lister *lister)
{
	FG_AUTO_WORDS struct fg_words names = { 0 };
	struct fg_error *error = fg_tracefs_names(lister->tracefs, &names);
	FG_AUTO_WORDS struct fg_words found = { 0 };
	fg_vec_each(name, &names)
		if (matches(lister, *name))
			fg_words_add(&found, *name);
	if (!found.len && !(error && (!lister->pattern || !lister->shown))) {
		fg_error_destroy(error);
		return;
	}
	/* Opening one takes the kernel tens of milliseconds, and the same rights cover them all. */
	FG_AUTO(fg_event_specs_deinit) struct fg_event_specs specs = { 0 };
	if (!error)
		error = fg_event_specs_parse(&specs, found.items[found.len - 1], lister->tracefs);
	FG_AUTO_FREE char *works =
		verdict(lister, error ?: fg_prober_try(lister->prober, specs.items));
	printf("%sTracepoints:\n", lister->shown ? "\n" : "");
	fg_vec_each(name, &found)
		printf("  %-54s %s\n", *name, works);
	if (!found.len)
		printf("  %-26s %s\n", "SUBSYSTEM:NAME", works);
	lister->shown += fg_max(found.len, 1);
}

static void print_reasons(const struct fg_words *reasons)
{
	for (size_t i = 0; i < reasons->len; i++) {
		printf("\n[%zu] ", i + 1);
		for (const char *at = reasons->items[i]; *at; at++)
			printf(*at == '\n' ? "%c    " : "%c", *at);
		putchar('\n');
	}
}

struct fg_error *fg_run_list(struct fg_invocation *invocation)
{
	static const char *const titles[] = {
		[FG_EVENT_HARDWARE] = "Hardware",	   [FG_EVENT_CACHE] = "Hardware caches",
		[FG_EVENT_CLOCK] = "Time on the CPU",	   [FG_EVENT_SOFTWARE] = "Software",
		[FG_EVENT_SCHEDULER] = "Time off the CPU",
	};
	static const enum fg_event_class order[] = { FG_EVENT_CLOCK, FG_EVENT_SCHEDULER,
						     FG_EVENT_SOFTWARE, FG_EVENT_HARDWARE,
						     FG_EVENT_CACHE };
	struct fg_operands operands;
	FG_TRY(fg_flags_parse(invocation, NULL, 0, false, &operands));
	if (operands.helped)
		return NULL;
	if (operands.count > 1)
		return fg_error_new(FG_ERROR_USAGE, "list takes one pattern, and '%s' is a second",
				    operands.words[1]);
	struct lister lister = { operands.words[0], fg_tracefs_create(invocation->host->tracefs) };
	lister.prober = fg_prober_create(invocation->host, lister.tracefs);
	fg_array_each(class, order)
		list_class(&lister, *class, titles[*class]);
	list_tracepoints(&lister);
	print_reasons(&lister.reasons);
	fg_words_deinit(&lister.reasons);
	fg_prober_destroy(lister.prober);
	fg_tracefs_destroy(lister.tracefs);
	return lister.shown || !lister.pattern
		       ? NULL
		       : fg_error_new(FG_ERROR_FAILURE, "no event matches '%s'", lister.pattern);
}
