/*
 * Helpers for text, most of all for names that strangers chose.
 */
#pragma once

#include <fgtrace/base/buffer.h>
#include <fgtrace/base/vec.h>

/* A list of strings that owns them. */
struct fg_words {
	char **items;
	size_t len, cap;
};

#define FG_AUTO_WORDS FG_AUTO(fg_words_deinit)

void fg_words_add(struct fg_words *words, const char *text);
/* Adds each piece between separators, the empty ones too. */
void fg_words_split(struct fg_words *words, const char *text, char separator);
bool fg_words_contain(const struct fg_words *words, const char *text);
void fg_words_sort(struct fg_words *words);
/* The caller frees the result. */
char *fg_words_join(const struct fg_words *words, const char *separator);
void fg_words_deinit(struct fg_words *words);

bool fg_text_equal(const char *a, const char *b);
bool fg_starts_with(const char *text, const char *prefix);
bool fg_ends_with(const char *text, const char *suffix);
/* Whether one of the globs, which are parted by spaces and may be NULL, fits a text but "". */
bool fg_fits(const char *patterns, const char *text);
/* What follows the last slash. */
const char *fg_base_name(const char *path);
/* With a slash between them, unless the directory ends in one. The caller frees the result. */
char *fg_path_within(const char *directory, const char *name);

/*
 * Adds text that is safe in XML, JSON and a terminal once that format's own quoting is applied.
 * Control characters, characters that reorder text, and bytes that are not UTF-8 become \xNN.
 */
void fg_add_printable(struct fg_buffer *out, const char *text);
/* The same, as a string that the caller frees. */
char *fg_printable(const char *text);
/* Adds a word, in quotes if a shell would need them. */
void fg_add_shell_word(struct fg_buffer *out, const char *word);
/* For valid UTF-8: its length in characters, and the bytes that its first `count` of them take. */
size_t fg_utf8_length(const char *text);
size_t fg_utf8_prefix(const char *text, size_t count);

/*
 * Adds to `nearest` up to `most` of the candidates that could be what `word` was meant to be,
 * closest first. Case, and '_' for '-', count for nothing.
 */
void fg_nearest_words(const char *word, const struct fg_words *candidates, size_t most,
		      struct fg_words *nearest);
