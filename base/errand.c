#include <fgtrace/base/errand.h>
#include <fgtrace/base/units.h>
#include <stdio.h>
#include <unistd.h>

/* Each costs a thread and the caller's patience. */
#define MOST_ABANDONED 8

/* Its thread frees it once it has been dismissed. */
struct fg_runner {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	struct fg_errand *errand; /* NULL when it is done */
	bool dismissed;
};

void fg_cond_init_monotonic(pthread_cond_t *cond)
{
	pthread_condattr_t monotonic;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(cond, &monotonic);
	pthread_condattr_destroy(&monotonic);
}

bool fg_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, uint64_t deadline)
{
	struct timespec until = { (time_t)(deadline / FG_SECOND), (long)(deadline % FG_SECOND) };
	return pthread_cond_timedwait(cond, lock, &until) == 0;
}

static void destroy_runner(struct fg_runner *runner)
{
	pthread_cond_destroy(&runner->changed);
	pthread_mutex_destroy(&runner->lock);
	free(runner);
}

static void *serve(void *argument)
{
	struct fg_runner *runner = argument;
	char name[32];
	snprintf(name, sizeof(name), FG_ERRAND_THREAD, getpid());
	pthread_setname_np(pthread_self(), name);
	pthread_mutex_lock(&runner->lock);
	while (!runner->dismissed) {
		struct fg_errand *errand = runner->errand;
		if (!errand) {
			pthread_cond_wait(&runner->changed, &runner->lock);
			continue;
		}
		pthread_mutex_unlock(&runner->lock);
		errand->run(errand);
		pthread_mutex_lock(&runner->lock);
		if (!runner->dismissed)
			runner->errand = NULL;
		pthread_cond_signal(&runner->changed);
	}
	pthread_mutex_unlock(&runner->lock);
	if (runner->errand)
		runner->errand->destroy(runner->errand);
	destroy_runner(runner);
	return NULL;
}

static struct fg_runner *hire(void)
{
	struct fg_runner *runner = fg_new(struct fg_runner);
	pthread_mutex_init(&runner->lock, NULL);
	fg_cond_init_monotonic(&runner->changed);
	if (pthread_create(&runner->thread, NULL, serve, runner) == 0)
		return runner;
	destroy_runner(runner);
	return NULL;
}

/* With the lock held, which this gives up. */
static pthread_t dismiss(struct fg_errands *errands)
{
	struct fg_runner *runner = fg_steal(errands->runner);
	pthread_t thread = runner->thread;
	runner->dismissed = true;
	pthread_cond_signal(&runner->changed);
	pthread_mutex_unlock(&runner->lock);
	return thread;
}

bool fg_errand_run(struct fg_errands *errands, struct fg_errand *errand, uint64_t patience_ns)
{
	if (!errands->runner && errands->abandoned < MOST_ABANDONED)
		errands->runner = hire();
	struct fg_runner *runner = errands->runner;
	if (!runner) {
		errand->destroy(errand);
		return false;
	}
	uint64_t deadline = fg_clock_ns(CLOCK_MONOTONIC) + patience_ns;
	pthread_mutex_lock(&runner->lock);
	runner->errand = errand;
	pthread_cond_signal(&runner->changed);
	while (runner->errand && fg_cond_wait_until(&runner->changed, &runner->lock, deadline))
		continue;
	if (!runner->errand) {
		pthread_mutex_unlock(&runner->lock);
		return true;
	}
	errands->abandoned++;
	pthread_detach(dismiss(errands));
	return false;
}

void fg_errands_deinit(struct fg_errands *errands)
{
	if (!errands->runner)
		return;
	pthread_mutex_lock(&errands->runner->lock);
	pthread_join(dismiss(errands), NULL);
}
