/*
 * Workloads that wait in known ways.
 */
#include "workload.h"
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static FRAME int64_t timed_nap(int64_t ns)
{
	int64_t start = now_ns();
	sleep_ns(ns);
	return now_ns() - start;
}

/* The numbers are how many naps, and the microseconds of each. */
static FRAME void naps(const long *numbers)
{
	int64_t total = 0;
	for (long i = 0; i < numbers[0]; i++)
		total += timed_nap(numbers[1] * (MS / 1000));
	printf("slept_ns %lld\n", (long long)total);
}

struct court {
	int there[2], back[2];
};

static FRAME void *return_ball(void *argument)
{
	const struct court *court = argument;
	for (char ball; read(court->there[0], &ball, 1) == 1;)
		must(write(court->back[1], &ball, 1) == 1, "write");
	return NULL;
}

static FRAME void serve_ball(const struct court *court, long rounds)
{
	char ball = 0;
	for (long i = 0; i < rounds; i++)
		must(write(court->there[1], &ball, 1) == 1 && read(court->back[0], &ball, 1) == 1,
		     "pipe");
}

static FRAME void stall_once(int64_t ns)
{
	printf("stall_ns %lld\n", (long long)timed_nap(ns));
}

/*
 * Two threads on one CPU. The numbers are the rounds, and the milliseconds of a stall among them.
 */
static FRAME void ping_pong(const long *numbers)
{
	struct court court;
	must(pipe(court.there) == 0 && pipe(court.back) == 0, "pipe");
	pin_to_first_cpu();
	pthread_t other = start_thread_named("pong", return_ball, &court);
	int64_t start = now_ns();
	serve_ball(&court, numbers[0] / 2);
	if (numbers[1])
		stall_once(numbers[1] * MS);
	serve_ball(&court, numbers[0] / 2);
	int64_t elapsed = now_ns() - start;
	close(court.there[1]);
	pthread_join(other, NULL);
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("switches %ld\nelapsed_ns %lld\n", usage.ru_nvcsw + usage.ru_nivcsw,
	       (long long)elapsed);
}

static FRAME void *spin_until(void *deadline)
{
	while (now_ns() < *(int64_t *)deadline)
		burn(100);
	print_schedstat();
	return NULL;
}

/* Three threads on one CPU, for so many milliseconds. */
static FRAME void spinners(const long *numbers)
{
	static const char *const names[] = { "spin-a", "spin-b", "spin-c" };
	int64_t deadline = now_ns() + numbers[0] * MS;
	pin_to_first_cpu();
	pthread_t threads[3];
	for (int i = 0; i < 3; i++)
		threads[i] = start_thread_named(names[i], spin_until, &deadline);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static FRAME void *work_and_nap(void *deadline)
{
	while (now_ns() < *(int64_t *)deadline) {
		burn(3000);
		sleep_ns(2 * MS);
	}
	print_schedstat();
	return NULL;
}

/* Four threads that run, sleep and compete, for so many milliseconds. */
static FRAME void mixed(const long *numbers)
{
	int64_t deadline = now_ns() + numbers[0] * MS;
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		threads[i] = start_thread_named("mixed", work_and_nap, &deadline);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static FRAME void stuck_on_mutex(void)
{
	pthread_mutex_lock(&mutex);
}

static FRAME void *mutex_thread(void *argument UNUSED)
{
	stuck_on_mutex();
	return NULL;
}

/* Its buffer is left as earlier calls had it, with their return addresses in it. */
static FRAME void stuck_on_pipe(int fd)
{
	char buffer[600];
	must(read(fd, buffer, sizeof(buffer)) > 0, "read");
}

static FRAME void *pipe_thread(void *argument UNUSED)
{
	int ends[2];
	must(pipe(ends) == 0, "pipe");
	timed_nap(1000);
	stuck_on_pipe(ends[0]);
	return NULL;
}

/* Two threads that never wake, and a healthy one that lives for so many milliseconds. */
static FRAME void hung(const long *numbers)
{
	pthread_mutex_lock(&mutex);
	start_thread_named("on-mutex", mutex_thread, NULL);
	start_thread_named("on-pipe", pipe_thread, NULL);
	sleep_ns(100 * MS);
	puts("ready");
	for (int64_t until = now_ns() + numbers[0] * MS; now_ns() < until;)
		timed_nap(10 * MS);
}

static FRAME void take_lock(void)
{
	pthread_mutex_lock(&mutex);
}

static FRAME void sleep_holding_lock(void)
{
	sleep_ns(5 * MS);
}

static FRAME void release_lock(void)
{
	pthread_mutex_unlock(&mutex);
}

static FRAME void *convoy_thread(void *deadline)
{
	while (now_ns() < *(int64_t *)deadline) {
		take_lock();
		sleep_holding_lock();
		release_lock();
		burn(200);
	}
	return NULL;
}

/* Four threads that each sleep while holding one lock, for so many milliseconds. */
static FRAME void convoy(const long *numbers)
{
	int64_t deadline = now_ns() + numbers[0] * MS;
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		threads[i] = start_thread_named("convoy", convoy_thread, &deadline);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static FRAME void wait_for_line(void)
{
	while (getchar() != EOF)
		continue;
}

static FRAME void listen_to_input(const long *numbers UNUSED)
{
	wait_for_line();
}

static FRAME void send_line(void)
{
	puts("line");
}

/* Writes so many lines, 20 ms apart. */
static FRAME void talk(const long *numbers)
{
	for (long i = 0; i < numbers[0]; i++) {
		sleep_ns(20 * MS);
		send_line();
	}
}

static FRAME void write_through(int fd)
{
	static _Alignas(4096) const char block[65536] = { 1 };
	must(pwrite(fd, block, sizeof(block), 0) > 0, "write");
}

/* Writes so many blocks of 64 KiB past the page cache, to a file in the working directory. */
static FRAME void disk(const long *numbers)
{
	int fd = open("blocks", O_WRONLY | O_CREAT | O_DIRECT, 0600);
	must(fd >= 0, "open");
	for (long i = 0; i < numbers[0]; i++)
		write_through(fd);
}

static FRAME void flush_journal(void)
{
	sleep_ns(100 * MS);
}

static FRAME void answer_request(void)
{
	burn(100);
}

/* For so many seconds, is busy but for a stall of 100 ms that begins 300 ms into each. */
static FRAME void stutter(const long *numbers)
{
	int64_t start = now_ns();
	for (long second = 0; second < numbers[0]; second++) {
		while (now_ns() - start < (second * 1000 + 300) * MS)
			answer_request();
		flush_journal();
	}
}

static FRAME void *send_packets(void *socket)
{
	for (int fd = *(int *)socket;; sleep_ns(5 * MS))
		must(write(fd, "x", 1) == 1, "write");
	return NULL;
}

/* Waits for so many packets, which another thread sends over loopback. */
static FRAME void receive_packets(const long *numbers)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	static int sender;
	sender = socket(AF_INET, SOCK_STREAM, 0);
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	must(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0 &&
		     getsockname(listener, (void *)&address, &size) == 0 &&
		     connect(sender, (void *)&address, size) == 0,
	     "loopback");
	int receiver = accept(listener, NULL, NULL);
	start_thread_named("sender", send_packets, &sender);
	char byte;
	for (long i = 0; i < numbers[0]; i++)
		must(read(receiver, &byte, 1) == 1, "read");
}

const struct mode wait_modes[] = {
	{ "naps", naps },
	{ "ping-pong", ping_pong },
	{ "spinners", spinners },
	{ "mixed", mixed },
	{ "hung", hung },
	{ "convoy", convoy },
	{ "listen", listen_to_input },
	{ "talk", talk },
	{ "disk", disk },
	{ "stutter", stutter },
	{ "loopback", receive_packets },
	{ 0 },
};
