/*
 * Arrays of which only a part may be used, such as what one graph notes about a profile's rows.
 * Items are made, zeroed, a page at a time, and never move. A zeroed array is empty.
 */
#pragma once

#include <fgtrace/base/vec.h>

#define FG_SPARSE_PAGE 128

#define FG_SPARSE(type) FG_VEC(type *)

/* The address of an item. */
#define fg_sparse_at(sparse, index)                                                                \
	({                                                                                         \
		size_t item_ = (index);                                                            \
		__auto_type page_ = fg_vec_at(sparse, item_ / FG_SPARSE_PAGE);                     \
		if (!*page_)                                                                       \
			*page_ = fg_alloc(FG_SPARSE_PAGE, sizeof(**page_));                        \
		&(*page_)[item_ % FG_SPARSE_PAGE];                                                 \
	})

#define fg_sparse_deinit(sparse)                                                                   \
	({                                                                                         \
		fg_vec_each(page_, sparse)                                                         \
			free(*page_);                                                              \
		fg_vec_deinit(sparse);                                                             \
	})
