/*
 * Ends one segment of a long recording and begins the next, between two records.
 *
 * A segment is the profile and the tables that cache its row numbers: struct fg_task_rows, struct
 * fg_symbol_rows, the unwinder's caches and the events' states. Each is destroyed whole. What the
 * model knows of the host goes on: threads, mappings, and images with their symbols. Of that, only
 * open waits and the last sample of a counted event refer to rows, which are copied over.
 */
#pragma once

#include "../model.h"

/* What all segments share. Set the first member, and zero the rest. */
struct fg_segmenting {
	size_t lasting_notices;		 /* the first so many hold for every segment */
	struct fg_strings first_strings; /* the events have borrowed names from them */
};

/* Writes all that is still open as of a time, up to which the records have been taken. */
void fg_segment_end(struct fg_model *model, uint64_t time);
/* Once the sink has had the last of a segment: destroys it, and begins the next at that time. */
void fg_segment_next(struct fg_segmenting *segmenting, struct fg_model *model, uint64_t time);
void fg_segmenting_deinit(struct fg_segmenting *segmenting);
