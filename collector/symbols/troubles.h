/*
 * One notice for each kind of file that cost names, with a count and an example. It borrows the
 * profile.
 */
#pragma once

#include <fgtrace/profile/profile.h>

enum fg_trouble_kind {
	FG_TROUBLE_NONE,
	FG_TROUBLE_MISSING,
	FG_TROUBLE_DENIED,
	FG_TROUBLE_REPLACED,
	FG_TROUBLE_UNIDENTIFIED,
	FG_TROUBLE_MALFORMED,
	FG_TROUBLE_DESCRIPTORS,
	FG_TROUBLE_UNANSWERED,
	FG_TROUBLE_TOO_LARGE,
	FG_TROUBLE_JIT_REFUSED,
	FG_TROUBLE_JIT_STALE,
	FG_TROUBLE_JIT_CUT,
	FG_TROUBLE_JIT_REUSED,
	FG_TROUBLE_COUNT,
};

/* Set the profile, and zero the rest. */
struct fg_troubles {
	struct fg_profile *profile;
	bool recorded; /* the recording is another tool's, which changes the remedies */
	struct fg_ids examples[FG_TROUBLE_COUNT]; /* text, one for each file */
};

/* What one file has been counted under. A zeroed one is no trouble. */
struct fg_trouble {
	enum fg_trouble_kind kind;
	uint32_t example;
};

/* Counts the file under this kind from now on, and no longer under its earlier one. */
void fg_trouble_set(struct fg_troubles *troubles, struct fg_trouble *trouble,
		    enum fg_trouble_kind kind, const char *example);
void fg_troubles_deinit(struct fg_troubles *troubles);
