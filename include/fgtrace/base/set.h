/*
 * A set of texts, for lists that are too long to search. It owns its copies. A zeroed one is empty.
 */
#pragma once

#include <fgtrace/base/strings.h>
#include <fgtrace/base/text.h>
#include <string.h>

struct fg_set {
	struct fg_strings strings; /* each with its NUL, so that the empty text has a row too */
};

#define FG_AUTO_SET FG_AUTO(fg_set_deinit)

/* False if it was there already. */
static inline bool fg_set_add(struct fg_set *set, const char *text)
{
	size_t before = set->strings.rows.len;
	return fg_intern_bytes(&set->strings, text, strlen(text) + 1) > before;
}

static inline void fg_set_add_words(struct fg_set *set, const struct fg_words *words)
{
	fg_vec_each(word, words)
		fg_set_add(set, *word);
}

static inline bool fg_set_has(const struct fg_set *set, const char *text)
{
	return fg_strings_find(&set->strings, text, strlen(text) + 1);
}

static inline void fg_set_deinit(struct fg_set *set)
{
	fg_strings_deinit(&set->strings);
}
