/*
 * Ends one segment of a long recording and begins the next, between two records. The profile is
 * begun afresh, and the model keeps what it knows of the host but nothing of the old rows. So
 * memory follows what is alive, and not all that has ever been.
 */
#pragma once

#include "../model.h"
#include "../symbols/renew.h"

/* Set the first member, and zero the rest. */
struct fg_renewal {
	size_t lasting_notices; /* the first so many hold for every segment */
	struct fg_symbols_age age;
	struct fg_strings first_strings; /* the events have borrowed names from them */
};

/* Writes all that is still open as of a time, up to which the records have been taken. */
void fg_model_cut(struct fg_model *model, uint64_t time);
/* Empties the profile, once its sink has had the last of it, and starts its window at that time. */
void fg_model_renew(struct fg_model *model, struct fg_renewal *renewal, uint64_t time);
void fg_renewal_deinit(struct fg_renewal *renewal);
