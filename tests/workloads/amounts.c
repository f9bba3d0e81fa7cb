/*
 * Known numbers of calls, bytes and accesses.
 */
#include "workload.h"
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK (64 << 10)
#define WATCHED_ADDRESS 0x7654320000

FRAME static long probed(long first, long second)
{
	__asm__ volatile("" : "+r"(first) : "r"(second));
	return first;
}

FRAME static void often(long count)
{
	for (long i = 0; i < count; i++)
		probed(10, i % 2);
}

FRAME static void seldom(long count)
{
	for (long i = 0; i < count; i++)
		probed(1000, -1);
}

/* OFTEN SELDOM */
FRAME static void calls(const long *numbers)
{
	often(numbers[0]);
	seldom(numbers[1]);
}

static void *move_about(void *tid)
{
	cpu_set_t allowed;
	must(sched_getaffinity(0, sizeof(allowed), &allowed) == 0, "sched_getaffinity");
	for (int cpu = 0;; cpu = (cpu + 1) % CPU_SETSIZE) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		cpu_set_t one;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(*(pid_t *)tid, sizeof(one), &one);
	}
	return NULL;
}

/* COUNT: calls by a thread that another moves from CPU to CPU as fast as it can. */
FRAME static void moved_calls(const long *numbers)
{
	static pid_t tid;
	tid = gettid();
	start_thread_named("mover", move_about, &tid);
	often(numbers[0]);
}

/* COUNT: writes of 1 to 1,000 bytes to descriptor 77, and one that fails. */
FRAME static void writes(const long *numbers)
{
	static const char bytes[1000];
	must(dup2(open("/dev/null", O_WRONLY), 77) == 77, "/dev/null");
	long total = 0;
	for (long i = 0; i < numbers[0]; i++)
		total += write(77, bytes, (size_t)(i % 1000) + 1);
	must(write(78, bytes, 5) < 0, "a write to no file");
	printf("written %ld\n", total);
}

/* BLOCKS, of 64 KiB, to a file in the working directory. */
FRAME static void direct(const long *numbers)
{
	static char block[BLOCK] __attribute__((aligned(4096)));
	int fd = open("direct.data", O_WRONLY | O_CREAT | O_DIRECT, 0600);
	must(fd >= 0, "O_DIRECT");
	memset(block, 'x', BLOCK);
	for (long i = 0; i < numbers[0]; i++)
		must(write(fd, block, BLOCK) == BLOCK, "write");
	printf("written %ld\n", numbers[0] * BLOCK);
}

/* COUNT, of 1,000 bytes, to a socket of its own. */
FRAME static void datagrams(const long *numbers)
{
	static const char bytes[1000];
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	must(bind(fd, (void *)&address, size) == 0 && getsockname(fd, (void *)&address, &size) == 0,
	     "bind");
	for (long i = 0; i < numbers[0]; i++)
		must(sendto(fd, bytes, sizeof(bytes), 0, (void *)&address, size) > 0, "sendto");
}

/* WRITES READS, at WATCHED_ADDRESS. */
FRAME static void touches(const long *numbers)
{
	volatile long *word = mmap((void *)WATCHED_ADDRESS, 4096, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	must(word == (void *)WATCHED_ADDRESS, "mmap");
	for (long i = 0; i < numbers[0]; i++)
		*word = i;
	for (long i = 0; i < numbers[1]; i++)
		(void)*word;
}

/* COUNT */
FRAME static void offspring(const long *numbers)
{
	for (long i = 0; i < numbers[0]; i++) {
		pid_t child = fork();
		if (!child)
			_exit(0);
		must(waitpid(child, NULL, 0) == child, "fork");
	}
}

const struct mode amount_modes[] = {
	{ "calls", calls },	    { "moved-calls", moved_calls },
	{ "writes", writes },	    { "direct", direct },
	{ "datagrams", datagrams }, { "touches", touches },
	{ "offspring", offspring }, { 0 },
};
