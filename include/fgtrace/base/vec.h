/*
 * Growable arrays. A zeroed one is empty; growing moves the items, so hold indexes across a push.
 */
#pragma once

#include <fgtrace/base/memory.h>
#include <stdlib.h>

#define FG_VEC(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t len, cap;                                                                   \
	}

struct fg_ids {
	uint32_t *items;
	size_t len, cap;
};

/* Returns the items, moved to where there is room for `wanted` of them. */
void *fg_vec_grow(void *items, size_t *cap, size_t wanted, size_t item_size);
/* Returns the items, lengthened to `wanted` with zeroed ones. */
void *fg_vec_lengthen(void *items, size_t *len, size_t *cap, size_t wanted, size_t item_size);

#define fg_vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

#define fg_vec_reserve(vec, wanted)                                                                \
	((void)((wanted) > (vec)->cap &&                                                           \
		((vec)->items = fg_vec_grow((vec)->items, &(vec)->cap, (wanted),                   \
					    fg_vec_item_size(vec)))))

/* Appends a value, which may be a compound literal. */
#define fg_vec_push(vec, ...)                                                                      \
	({                                                                                         \
		__typeof__(*(vec)->items) pushed_ = (__VA_ARGS__);                                 \
		fg_vec_reserve(vec, (vec)->len + 1);                                               \
		(vec)->items[(vec)->len++] = pushed_;                                              \
		(void)0;                                                                           \
	})

/* The address of an item, which is made, zeroed, if the array is too short to have it. */
#define fg_vec_at(vec, index)                                                                      \
	({                                                                                         \
		size_t at_ = (index);                                                              \
		if (at_ >= (vec)->len)                                                             \
			(vec)->items = fg_vec_lengthen((vec)->items, &(vec)->len, &(vec)->cap,     \
						       at_ + 1, fg_vec_item_size(vec));            \
		&(vec)->items[at_];                                                                \
	})

#define fg_vec_last(vec) (&(vec)->items[(vec)->len - 1])

#define fg_vec_each(item, vec)                                                                     \
	for (__auto_type item = (vec)->items; (item) && (item) < (vec)->items + (vec)->len;        \
	     (item)++)

#define fg_vec_sort(vec, compare)                                                                  \
	((vec)->len > 1 ? qsort((vec)->items, (vec)->len, fg_vec_item_size(vec), compare) : (void)0)

#define fg_vec_deinit(vec)                                                                         \
	((void)(free((vec)->items), (vec)->items = NULL, (vec)->len = (vec)->cap = 0))

/* The scope guard for any array: its items are its first member. */
#define FG_AUTO_VEC FG_AUTO_FREE

bool fg_ids_contain(const struct fg_ids *ids, uint32_t id);
