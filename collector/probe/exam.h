/*
 * What the checks of a host share. An exam borrows all that it points to.
 */
#pragma once

#include "access.h"
#include <fgtrace/collector/doctor.h>

struct fg_exam {
	const struct fg_host *host;
	const struct fg_access *access;
	bool opens; /* some perf event can be opened */
	struct fg_checks *checks;
};

void fg_exam_pass(const struct fg_exam *exam, const char *subject, const char *format, ...)
	FG_PRINTF(3, 4);
/* Says the error's cause and remedy, and destroys it. */
void fg_exam_fail(const struct fg_exam *exam, const char *subject, enum fg_health health,
		  const char *cost, struct fg_error *error);
/* Whether perf events open. If not, adds that the subject could not be tried. */
bool fg_exam_can_try(const struct fg_exam *exam, const char *subject);

/* Kernel symbols, lockdown, sysctls and limits. */
void fg_exam_settings(const struct fg_exam *exam);
