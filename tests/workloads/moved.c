/*
 * Moves its text to anonymous memory at the same address, as servers do for huge pages, says so,
 * and spins: "moved all|page|decoy MILLISECONDS". It can also be built as a library that has
 * main().
 */
#include "workload.h"
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* The text goes on after this page. */
static FRAME __attribute__((aligned(65536))) void moved_leaf(void)
{
	burn(1000);
}

static FRAME __attribute__((aligned(65536))) void moved_caller(long ms, void (*leaf)(void))
{
	while (clock() / (CLOCKS_PER_SEC / 1000) < ms)
		leaf();
}

struct range {
	uintptr_t start, end;
};

/* Widens a range to the segment that holds its start. */
static int find_segment(struct dl_phdr_info *file, size_t size UNUSED, void *argument)
{
	struct range *range = argument;
	for (int i = 0; i < file->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
		uintptr_t start = file->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && range->start - start < segment->p_memsz) {
			*range = (struct range){ start, start + segment->p_memsz };
			return 1;
		}
	}
	return 0;
}

/* No record tells of mremap(), but one tells of the mprotect() after it. */
static bool move(struct range range)
{
	uintptr_t page = (uintptr_t)getpagesize();
	char *text = (char *)(range.start / page * page);
	size_t size = (range.end + page - 1) / page * page - (uintptr_t)text;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (copy == MAP_FAILED)
		return false;
	memcpy(copy, text, size);
	__builtin___clear_cache(copy, copy + size);
	return mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) == text &&
	       mprotect(text, size, PROT_READ | PROT_EXEC) == 0;
}

/* As V8 may, it maps a part of its text a second time, and generates code over some of that. */
static void (*make_decoy(void))(void)
{
	size_t page = (size_t)getpagesize();
	int file = open("/proc/self/exe", O_RDONLY);
	char *code = mmap(NULL, 2 * page, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 65536);
	if (code == MAP_FAILED || mmap(code, page, PROT_READ | PROT_WRITE | PROT_EXEC,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != code)
		return NULL;
	memcpy(code, (const void *)moved_leaf, page);
	__builtin___clear_cache(code, code + page);
	return (void (*)(void))code;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: moved all|page|decoy MILLISECONDS\n", stderr);
		return 2;
	}
	struct range range = { (uintptr_t)moved_leaf, (uintptr_t)moved_leaf + 1 };
	if (strcmp(argv[1], "all") == 0)
		dl_iterate_phdr(find_segment, &range);
	void (*leaf)(void) = strcmp(argv[1], "decoy") == 0 ? make_decoy() : moved_leaf;
	if (!leaf || (leaf == moved_leaf && !move(range))) {
		perror("moving the text");
		return 1;
	}
	puts("moved");
	fflush(stdout);
	moved_caller(strtol(argv[2], NULL, 10), leaf);
	return 0;
}
