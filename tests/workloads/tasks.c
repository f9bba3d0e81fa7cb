/*
 * Workloads whose threads and processes come, go and change their names.
 */
#include "workload.h"
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void burn_ms(long ms)
{
	for (int64_t until = cpu_ns() + ms * MS; cpu_ns() < until;)
		burn(100);
}

static FRAME void *in_thread(void *ms)
{
	burn_ms(*(const long *)ms);
	return NULL;
}

/* Threads with awkward names, none of them the program's, each busy for so many milliseconds. */
static FRAME void odd_names(const long *numbers)
{
	static const char *const names[] = { "UI Worker", "[net 0]", "t", "worker 3", "a;b" };
	for (int i = 0; i < 5; i++)
		pthread_join(start_thread_named(names[i], in_thread, (void *)numbers), NULL);
}

static FRAME void before_rename(long ms)
{
	burn_ms(ms);
}

static FRAME void while_renamed(long ms)
{
	burn_ms(ms);
}

static FRAME void after_rename(long ms)
{
	burn_ms(ms);
}

/* Is called "renamed-N", N being the second number, for the middle third of its life. */
static FRAME void renames(const long *numbers)
{
	char name[32];
	snprintf(name, sizeof(name), "renamed-%ld", numbers[1]);
	before_rename(numbers[0]);
	prctl(PR_SET_NAME, name);
	while_renamed(numbers[0]);
	prctl(PR_SET_NAME, "named-back");
	after_rename(numbers[0]);
}

static FRAME void in_child(long ms)
{
	burn_ms(ms);
}

/* Sleeps for the first number of milliseconds, then forks a child that is busy for the second. */
static FRAME void forks(const long *numbers)
{
	sleep_ns(numbers[0] * MS);
	if (fork() == 0) {
		in_child(numbers[1]);
		_exit(0);
	}
	wait(NULL);
}

static FRAME void call_getppid(long count)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
}

static FRAME void system_calls(const long *numbers)
{
	call_getppid(numbers[0]);
}

static FRAME void *linger(void *ms)
{
	sleep_ns(*(const long *)ms * MS);
	return NULL;
}

/* Waits for a line, and then starts so many threads, which stay for so many milliseconds. */
static FRAME void thread_burst(const long *numbers)
{
	getchar();
	for (long i = 0; i < numbers[0]; i++)
		start_thread_named("burst", linger, (void *)&numbers[1]);
	puts("ready");
	sleep_ns(numbers[1] * MS);
}

static FRAME void *nap_often(void *ms)
{
	for (int64_t until = now_ns() + *(const long *)ms * MS; now_ns() < until;)
		sleep_ns(10 * MS);
	return NULL;
}

/* While a second thread naps for 1.2 s, the first renames the process to "renamed-N". */
static FRAME void renames_process(const long *numbers)
{
	static long ms = 1200;
	char name[32];
	snprintf(name, sizeof(name), "renamed-%ld", numbers[0]);
	pthread_t napper = start_thread_named("napper", nap_often, &ms);
	sleep_ns(100 * MS);
	prctl(PR_SET_NAME, name);
	pthread_join(napper, NULL);
}

static void *exec_naps(void *argument UNUSED)
{
	sleep_ns(300 * MS);
	execl("/proc/self/exe", "workload", "naps", "30", "10000", NULL);
	return NULL;
}

static FRAME void thread_execs(const long *numbers UNUSED)
{
	pthread_join(start_thread_named("execs", exec_naps, NULL), NULL);
}

/* Leaves a thread asleep just below memory whose faults nobody will ever answer. */
static FRAME void unreadable_stack(const long *numbers)
{
	size_t half = (size_t)1 << 19;
	char *memory =
		mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = (int)syscall(SYS_userfaultfd, 0);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register area = { { (uintptr_t)memory + half, half },
					UFFDIO_REGISTER_MODE_MISSING };
	must(fd >= 0 && ioctl(fd, UFFDIO_API, &api) == 0 && ioctl(fd, UFFDIO_REGISTER, &area) == 0,
	     "userfaultfd");
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, memory, half);
	pthread_t thread;
	must(pthread_create(&thread, &attributes, linger, (void *)numbers) == 0, "pthread_create");
	sleep_ns(100 * MS);
	puts("ready");
	pthread_join(thread, NULL);
}

const struct mode task_modes[] = {
	{ "renames-process", renames_process },
	{ "thread-execs", thread_execs },
	{ "unreadable-stack", unreadable_stack },
	{ "odd-names", odd_names },
	{ "renames", renames },
	{ "forks", forks },
	{ "syscalls", system_calls },
	{ "thread-burst", thread_burst },
	{ 0 },
};
