/*
 * A toy shop with a fault for each kind of graph: it sorts too much, touches fresh memory for every
 * order, and sleeps while it holds the lock on its ledger. It runs for the given number of seconds.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* The empty statement after a call keeps the compiler from turning it into a jump. */
#define STEP __attribute__((noinline))
#define KEEP_FRAME __asm__ volatile("" ::: "memory")
#define ITEMS 20000
#define CLERKS 3

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

static STEP int compare_prices(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static STEP void rank_catalogue(int *prices, unsigned *seed)
{
	for (int i = 0; i < ITEMS; i++)
		prices[i] = rand_r(seed) % 100000;
	qsort(prices, ITEMS, sizeof(*prices), compare_prices);
	KEEP_FRAME;
}

static STEP void check_discounts(const int *prices)
{
	volatile long total = 0;
	for (int round = 0; round < 30; round++)
		for (int i = 0; i < ITEMS; i++)
			total += prices[i] / (round + 1);
	(void)total;
}

static STEP void print_invoice(void)
{
	size_t size = (size_t)1 << 20;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		return;
	memset(pages, ' ', size);
	munmap(pages, size);
	KEEP_FRAME;
}

static STEP void wait_for_bank(void)
{
	usleep(5000);
	KEEP_FRAME;
}

static STEP void book_payment(void)
{
	pthread_mutex_lock(&ledger);
	wait_for_bank();
	pthread_mutex_unlock(&ledger);
	KEEP_FRAME;
}

static STEP void handle_order(int *prices, unsigned *seed)
{
	rank_catalogue(prices, seed);
	check_discounts(prices);
	book_payment();
	print_invoice();
	KEEP_FRAME;
}

static void *serve_customers(void *closing_time)
{
	prctl(PR_SET_NAME, "clerk");
	int *catalogue = calloc(ITEMS, sizeof(*catalogue));
	for (unsigned seed = 1; catalogue && time(NULL) < *(time_t *)closing_time;)
		handle_order(catalogue, &seed);
	free(catalogue);
	return NULL;
}

int main(int argc, char **argv)
{
	time_t closing_time = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 5);
	pthread_t clerks[CLERKS];
	for (int i = 0; i < CLERKS; i++)
		if (pthread_create(&clerks[i], NULL, serve_customers, &closing_time) != 0)
			return 1;
	for (int i = 0; i < CLERKS; i++)
		pthread_join(clerks[i], NULL);
	return 0;
}
