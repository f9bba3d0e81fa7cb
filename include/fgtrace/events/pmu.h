/*
 * The PMUs that sysfs describes, and the events that libpfm4 knows by their vendors' names.
 * `sys` is where sysfs is. The caller owns what is added to its lists.
 */
#pragma once

#include <fgtrace/events/spec.h>

/* Adds the PMUs' names, sorted; with `cores`, only those of the processor's cores. */
void fg_pmu_names(const char *sys, bool cores, struct fg_words *names);
/* Adds the names of a PMU's events, sorted. */
void fg_pmu_aliases(const char *sys, const char *pmu, struct fg_words *names);
/* Fills in the type and the CPUs. False if there is no such PMU. */
bool fg_pmu_find(const char *sys, const char *pmu, struct fg_event_code *code);
/* Whether it counts for a whole socket or device, and so knows of no task or stack. */
bool fg_pmu_is_uncore(const char *sys, const char *pmu);
/* Applies "FIELD=NUMBER", "FIELD", "rNNN" or the name of one of the PMU's events. */
struct fg_error *fg_pmu_apply(const char *sys, const char *pmu, const char *term,
			      struct fg_event_code *code);

/* False if libpfm4 is not built in, or has no such event for this processor. */
bool fg_vendor_find(const char *name, struct fg_event_code *code, struct fg_modifiers *modifiers);
/* Adds this processor's events, as EVENT or EVENT.UMASK. */
void fg_vendor_names(struct fg_words *names);
