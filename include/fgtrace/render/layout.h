/*
 * Chooses the frames of a tree that are worth drawing, and places them, for any kind of picture.
 *
 * Places are shares of the whole width, and rows count from the root, so pixels and direction are
 * the caller's. A layout owns its boxes, which refer to the tree's nodes by number.
 */
#pragma once

#include <fgtrace/profile/tree.h>

/*
 * Frames between the two widths are kept while there is room, widest first, with a head start for
 * those of a small process. A frame without weight is never kept.
 */
struct fg_layout_limits {
	double least;		  /* a narrower frame is left out */
	double sure;		  /* a frame this wide is kept, whatever the room */
	size_t room;		  /* in frames */
	double spare;		  /* weight that the root has beyond the tree's */
	const double *own_widths; /* by node, in place of the self weights; may be NULL */
};

struct fg_box {
	uint32_t node, row;
	double start, width;
	uint64_t omitted; /* the weight of its children that were left out */
};

struct fg_layout {
	FG_VEC(struct fg_box) boxes; /* each before its children; siblings from left to right */
	uint32_t rows;
	double weight; /* that the whole width stands for */
};

/* The root is the first box. A tree without weight has none. */
void fg_layout_init(struct fg_layout *layout, const struct fg_tree *tree,
		    const struct fg_layout_limits *limits);
void fg_layout_deinit(struct fg_layout *layout);
