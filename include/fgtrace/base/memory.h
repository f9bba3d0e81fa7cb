/*
 * Allocation, scope guards and the arithmetic that every folder uses.
 *
 * These allocators never return NULL. Every size that comes from input is checked against a limit
 * first, so a failure means that the host has no memory left, and there is no better course than
 * to stop: a recording is safe on disk up to its last flush.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FG_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FG_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define fg_container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define fg_array_each(item, array)                                                                 \
	for (__auto_type item = &(array)[0]; (item) < (array) + FG_COUNT(array); (item)++)

/* Runs release(&variable) when the variable goes out of scope. */
#define FG_AUTO(release) __attribute__((cleanup(release)))
#define FG_AUTO_FREE FG_AUTO(fg_free_at)
#define FG_AUTO_CLOSE FG_AUTO(fg_close_at)

/* Takes a pointer out of its guard. */
#define fg_steal(pointer)                                                                          \
	({                                                                                         \
		__auto_type stolen_ = (pointer);                                                   \
		(pointer) = NULL;                                                                  \
		stolen_;                                                                           \
	})

/* Each program defines this, since only a program may decide to end. */
_Noreturn void fg_out_of_memory(size_t wanted);

/* Zeroed memory. The caller frees what these return with free(). */
void *fg_alloc(size_t count, size_t size);
#define fg_new(type) ((type *)fg_alloc(1, sizeof(type)))
void *fg_realloc(void *old, size_t count, size_t size);
void *fg_memdup(const void *bytes, size_t size);
char *fg_strdup(const char *text);
char *fg_strndup(const char *text, size_t size);
char *fg_format(const char *format, ...) FG_PRINTF(1, 2);

/* The bytes that this process has resident, but for the pages of files. */
uint64_t fg_memory_used(void);
/* From now on, a large block goes back to the kernel as soon as it is freed. */
void fg_memory_stay_lean(void);
/* Returns to the kernel what has been freed. */
void fg_memory_trim(void);
void fg_free_at(void *pointer_to_pointer);
/* Closes the descriptor unless it is negative, and leaves -1. Keeps errno. */
void fg_close_at(int *fd);

static inline uint64_t fg_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t fg_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Weights stop at the ends of their range, and never wrap. */
static inline uint64_t fg_add_capped(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t fg_sub_capped(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* value * part / whole without overflow on the way; 0 if whole is 0. */
static inline uint64_t fg_scale(uint64_t value, uint64_t part, uint64_t whole)
{
	if (!whole)
		return 0;
	unsigned __int128 scaled = (unsigned __int128)value * part / whole;
	return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

static inline double fg_share(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/* The three-way result that qsort() wants. */
static inline int fg_compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}
