/*
 * Workloads with unusual code or stacks: "workload-odd MODE MILLISECONDS". It shares no function
 * with the other workloads, so it also serves as a different file at the same path.
 */
#include "workload.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* With a frame record: counts its first argument down, then calls its second. */
#if defined(__aarch64__)
static const uint32_t template[] = {
	0xa9bf7bfd, /* stp x29, x30, [sp, #-16]! */
	0x910003fd, /* mov x29, sp */
	0xf1000400, /* subs x0, x0, #1 */
	0x54ffffe1, /* b.ne back */
	0xd63f0020, /* blr x1 */
	0xa8c17bfd, /* ldp x29, x30, [sp], #16 */
	0xd65f03c0, /* ret */
};
#else
static const uint8_t template[] = {
	0x55,		  /* push %rbp */
	0x48, 0x89, 0xe5, /* mov %rsp, %rbp */
	0x48, 0xff, 0xcf, /* dec %rdi */
	0x75, 0xfb,	  /* jnz back */
	0xff, 0xd6,	  /* call *%rsi */
	0x5d,		  /* pop %rbp */
	0xc3,		  /* ret */
};
#endif

void must(bool worked, const char *what)
{
	if (!worked) {
		perror(what);
		exit(1);
	}
}

static bool has_time(long ms)
{
	return clock() / (CLOCKS_PER_SEC / 1000) < ms;
}

static FRAME void called_back(void)
{
	burn(1000);
}

static char *generate(void)
{
	char *code = mmap(NULL, sizeof(template), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(code != MAP_FAILED, "mmap");
	memcpy(code, template, sizeof(template));
	__builtin___clear_cache(code, code + sizeof(template));
	must(mprotect(code, sizeof(template), PROT_READ | PROT_EXEC) == 0, "mprotect");
	return code;
}

/* Whoever runs it removes the map, whose path it prints. */
static FRAME void run_generated(long ms, const char *mode)
{
	char *code = generate();
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	printf("map %s\n", path);
	fflush(stdout);
	unlink(path);
	if (strcmp(mode, "jit-fifo") == 0) {
		must(mkfifo(path, 0600) == 0, path);
	} else if (strcmp(mode, "jit") == 0) {
		FILE *map = fopen(path, "wx");
		must(map, path);
		fprintf(map, "%lx %zx generated_loop\n", (unsigned long)code, sizeof(template));
		must(fclose(map) == 0, path);
	}
	while (has_time(ms))
		((void (*)(long, void (*)(void)))code)(1000000, called_back);
}

/* Fills its frame with a line from standard input. */
static FRAME void hold_secret(long ms)
{
	char line[64];
	must(fgets(line, sizeof(line), stdin), "fgets");
	volatile char frame[4096];
	size_t size = strlen(line);
	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = line[i % size];
	while (has_time(ms))
		called_back();
}

int main(int argc, char **argv)
{
	long ms = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (ms && strncmp(argv[1], "jit", 3) == 0) {
		run_generated(ms, argv[1]);
	} else if (ms && strcmp(argv[1], "secret") == 0) {
		hold_secret(ms);
	} else {
		fputs("usage: workload-odd jit|jit-fifo|jit-mapless|secret MILLISECONDS\n", stderr);
		return 2;
	}
	return 0;
}
