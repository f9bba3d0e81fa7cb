#include <errno.h>
#include <fgtrace/base/buffer.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/memory.h>
#include <fgtrace/base/numbers.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *fg_alloc(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size ? size : 1);
	if (!memory)
		fg_out_of_memory(count * size);
	return memory;
}

void *fg_realloc(void *old, size_t count, size_t size)
{
	void *memory = reallocarray(old, count ? count : 1, size ? size : 1);
	if (!memory)
		fg_out_of_memory(count * size);
	return memory;
}

void *fg_memdup(const void *bytes, size_t size)
{
	void *copy = fg_realloc(NULL, size, 1);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *fg_strdup(const char *text)
{
	return fg_memdup(text, strlen(text) + 1);
}

char *fg_strndup(const char *text, size_t size)
{
	size = strnlen(text, size);
	return memcpy(fg_alloc(size + 1, 1), text, size);
}

char *fg_format(const char *format, ...)
{
	struct fg_buffer text = { 0 };
	fg_buffer_add_arguments(&text, format);
	return fg_buffer_take(&text);
}

uint64_t fg_memory_used(void)
{
	enum {
		RESIDENT = 1,
		OF_FILES,
		FIELDS
	};
	FG_AUTO_FREE char *text = fg_read_text("/proc/self/statm");
	uint64_t pages[FIELDS];
	fg_scan_numbers(text, pages, FIELDS);
	return fg_sub_capped(pages[RESIDENT], pages[OF_FILES]) * (uint64_t)getpagesize();
}

void fg_memory_stay_lean(void)
{
#ifdef __GLIBC__
	/* Left alone, glibc raises this to the largest block yet freed, and keeps smaller ones. */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
}

void fg_memory_trim(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

void fg_free_at(void *pointer_to_pointer)
{
	void *pointer;
	memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	int saved = errno;
	free(pointer);
	errno = saved;
}

void fg_close_at(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}
