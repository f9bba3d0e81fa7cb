/*
 * What a diff comes to: the frames at which its change enters, and those in which it ends up.
 */
#pragma once

#include <fgtrace/profile/diff.h>

/* A frame whose whole subtree changed as one, or whose own weight did. */
struct fg_change_site {
	uint32_t node;
	bool own;
	struct fg_change change;
};

/* The sites of one name that changed the same way. */
struct fg_changed_function {
	uint32_t name; /* in the diff's tree */
	struct fg_change change;
	bool noise;
	FG_VEC(struct fg_change_site) sites; /* the most changed first */
};

/* Those beyond noise come first, each part with its largest change first. */
struct fg_changed_functions {
	struct fg_changed_function *items;
	size_t len, cap;
};

/* Owns its lists. The changes in each add up to that of the whole diff. */
struct fg_changes {
	struct fg_changed_functions entries;
	struct fg_changed_functions leaves; /* own weight, over all callers; without sites */
};

void fg_changes_find(struct fg_changes *changes, const struct fg_graph *diff,
		     const struct fg_noise *noise);
void fg_changes_deinit(struct fg_changes *changes);
/* The child that has most of a frame's change, or 0 if none has. */
uint32_t fg_change_carrier(const struct fg_graph *diff, uint32_t node);
