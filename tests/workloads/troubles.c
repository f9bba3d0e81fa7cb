/*
 * Workloads that are each ill in one way, or healthy. They print "ready", and run until killed.
 */
#include "workload.h"
#include <fcntl.h>
#include <linux/filter.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096

static void rest(void)
{
	puts("ready");
	for (;;)
		pause();
}

static FRAME void *hot_loop(void *argument UNUSED)
{
	for (;;)
		burn(1000);
	return NULL;
}

/* So many threads that never sleep. If the second number is 1, they share one CPU. */
static FRAME void crowd(const long *numbers)
{
	if (numbers[1])
		pin_to_first_cpu();
	for (long i = 0; i < numbers[0]; i++)
		start_thread_named("crowd", hot_loop, NULL);
	rest();
}

static pthread_mutex_t accounts[2];
static pthread_barrier_t both_hold_one;

static FRAME void transfer(int from, int to)
{
	pthread_mutex_lock(&accounts[from]);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&accounts[to]);
}

static FRAME void *pay(void *argument UNUSED)
{
	transfer(0, 1);
	return NULL;
}

static FRAME void *refund(void *argument UNUSED)
{
	transfer(1, 0);
	return NULL;
}

static FRAME void *audit(void *argument UNUSED)
{
	pthread_mutex_lock(&accounts[0]);
	return NULL;
}

/* Two threads in a cycle, and one behind it. The number is 1 for robust mutexes. */
static FRAME void deadlock(const long *numbers)
{
	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind);
	if (numbers[0])
		pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	for (int i = 0; i < 2; i++)
		pthread_mutex_init(&accounts[i], &kind);
	pthread_barrier_init(&both_hold_one, NULL, 3);
	start_thread_named("payer", pay, NULL);
	start_thread_named("refunder", refund, NULL);
	pthread_barrier_wait(&both_hold_one);
	start_thread_named("auditor", audit, NULL);
	sleep_ns(50 * MS);
	rest();
}

static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_added = PTHREAD_COND_INITIALIZER;

static FRAME void *serve(void *argument UNUSED)
{
	pthread_mutex_lock(&jobs_lock);
	for (;;)
		pthread_cond_wait(&job_added, &jobs_lock);
	return NULL;
}

/* So many threads, or eight, on a condition variable, of which one is woken now and then. */
static FRAME void pool(const long *numbers)
{
	for (long i = 0; i < (numbers[0] ?: 8); i++)
		start_thread_named("pool", serve, NULL);
	puts("ready");
	for (;;) {
		sleep_ns(100 * MS);
		pthread_cond_signal(&job_added);
	}
}

/* Busy for an eighth of the time, in bouts so long that sampling at 19 Hz cannot miss one. */
static FRAME void chores(const long *numbers UNUSED)
{
	puts("ready");
	for (;;) {
		for (int64_t end = cpu_ns() + 125 * MS; cpu_ns() < end;)
			burn(1000);
		sleep_ns(875 * MS);
	}
}

static FRAME void commit(int fd)
{
	static _Alignas(PAGE) const char block[1 << 20] = { 1 };
	must(pwrite(fd, block, sizeof(block), 0) > 0, "write");
}

/* So many threads write through to a file in the working directory, each to its own. */
static FRAME void *keep_committing(void *argument UNUSED)
{
	char name[32];
	snprintf(name, sizeof(name), "journal-%d", gettid());
	int fd = open(name, O_WRONLY | O_CREAT | O_DIRECT | O_DSYNC, 0600);
	must(fd >= 0, "open");
	for (;;)
		commit(fd);
	return NULL;
}

static FRAME void journal(const long *numbers)
{
	for (long i = 0; i < numbers[0]; i++)
		start_thread_named("journal", keep_committing, NULL);
	rest();
}

static FRAME char *fill_buffer(size_t size)
{
	char *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(buffer != MAP_FAILED, "mmap");
	for (size_t at = 0; at < size; at += PAGE)
		((volatile char *)buffer)[at] = 1;
	return buffer;
}

/* Takes a MiB at a time. It gives each back, unless the number is how many to keep. */
static FRAME void buffers(const long *numbers)
{
	puts("ready");
	for (long kept = 0; kept < numbers[0]; kept++)
		fill_buffer(1 << 20);
	for (;;)
		munmap(fill_buffer(1 << 20), 1 << 20);
}

static FRAME void spawn_helper(void)
{
	pid_t child = fork();
	must(child >= 0, "fork");
	if (!child) {
		execlp("true", "true", NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
}

static FRAME void spawner(const long *numbers UNUSED)
{
	puts("ready");
	for (;;)
		spawn_helper();
}

static int bound_socket(struct sockaddr_in *address)
{
	*address = (struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(*address);
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	must(bind(fd, (struct sockaddr *)address, size) == 0 &&
		     getsockname(fd, (struct sockaddr *)address, &size) == 0,
	     "bind");
	return fd;
}

static FRAME void ask_server(int fd)
{
	char byte = 0;
	must(write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1, "request");
}

static FRAME void *client(void *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	must(connect(fd, address, sizeof(struct sockaddr_in)) == 0, "connect");
	for (;;)
		ask_server(fd);
	return NULL;
}

static FRAME void *echo(void *argument)
{
	int fd = accept(*(int *)argument, NULL, NULL);
	/* One packet in eight that reaches this socket is thrown away. */
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(SKF_AD_OFF + SKF_AD_RANDOM)),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 7, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };
	must(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) == 0, "filter");
	for (char byte; read(fd, &byte, 1) == 1;)
		must(write(fd, &byte, 1) == 1, "reply");
	return NULL;
}

static void enter_private_network(void)
{
	must(unshare(CLONE_NEWNET) == 0, "unshare");
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	must(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &loopback) == 0, "lo");
}

/* Four clients of a server, in another process called "echo", that loses their packets. */
static FRAME void lossy(const long *numbers UNUSED)
{
	static struct sockaddr_in address;
	static int listener;
	enter_private_network();
	listener = bound_socket(&address);
	must(listen(listener, 8) == 0, "listen");
	bool serves = fork() == 0;
	if (serves) {
		prctl(PR_SET_NAME, "echo");
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	}
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		threads[i] = serves ? start_thread_named("echo", echo, &listener)
				    : start_thread_named("client", client, &address);
	if (!serves)
		rest();
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

const struct mode trouble_modes[] = {
	{ "crowd", crowd },	{ "deadlock", deadlock }, { "pool", pool },
	{ "journal", journal }, { "buffers", buffers },	  { "spawner", spawner },
	{ "lossy", lossy },	{ "chores", chores },	  { 0 },
};
