#include <fgtrace/base/errand.h>
#include <fgtrace/base/units.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each errand that is given up on costs the caller's patience, so a run of them brings a pause. */
#define OVERDUE_BEFORE_PAUSE 8
#define PAUSE_PER_PATIENCE 10
/* Each costs a thread too. */
#define MOST_OVERDUE 256

/* Its thread frees it once it has been dismissed. */
struct fg_runner {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	struct fg_errand *errand; /* NULL when it is done */
	uint64_t subject;
	bool abandoned, dismissed;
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
	/* A wait for a CPU must not pass for a stuck call. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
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
		if (runner->abandoned)
			errand->destroy(errand);
		runner->errand = NULL;
		pthread_cond_signal(&runner->changed);
	}
	pthread_mutex_unlock(&runner->lock);
	/* It was dismissed before it had begun. */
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

/* Does not wait for an errand that is under way. */
static void dismiss(struct fg_runner *runner)
{
	pthread_mutex_lock(&runner->lock);
	pthread_t thread = runner->thread;
	bool busy = runner->errand;
	runner->dismissed = true;
	pthread_cond_signal(&runner->changed);
	pthread_mutex_unlock(&runner->lock);
	if (busy)
		pthread_detach(thread);
	else
		pthread_join(thread, NULL);
}

static void dismiss_those_that_returned(struct fg_errands *errands)
{
	size_t kept = 0;
	fg_vec_each(runner, &errands->overdue) {
		pthread_mutex_lock(&(*runner)->lock);
		bool busy = (*runner)->errand;
		pthread_mutex_unlock(&(*runner)->lock);
		if (busy)
			errands->overdue.items[kept++] = *runner;
		else
			dismiss(*runner);
	}
	errands->overdue.len = kept;
}

static bool may_run(const struct fg_errands *errands, const struct fg_errand *errand)
{
	fg_vec_each(runner, &errands->overdue)
		if (errand->subject && (*runner)->subject == errand->subject)
			return false;
	return errands->overdue.len < OVERDUE_BEFORE_PAUSE ||
	       (errands->overdue.len < MOST_OVERDUE &&
		fg_clock_ns(CLOCK_MONOTONIC) >= errands->refused_until);
}

bool fg_errand_run(struct fg_errands *errands, struct fg_errand *errand, uint64_t patience_ns)
{
	dismiss_those_that_returned(errands);
	struct fg_runner *runner = NULL;
	if (may_run(errands, errand))
		runner = errands->runner = errands->runner ?: hire();
	if (!runner) {
		errand->destroy(errand);
		return false;
	}
	uint64_t deadline = fg_clock_ns(CLOCK_MONOTONIC) + patience_ns;
	pthread_mutex_lock(&runner->lock);
	runner->errand = errand;
	runner->subject = errand->subject;
	pthread_cond_signal(&runner->changed);
	while (runner->errand && fg_cond_wait_until(&runner->changed, &runner->lock, deadline))
		continue;
	bool late = runner->abandoned = runner->errand;
	pthread_mutex_unlock(&runner->lock);
	if (late) {
		errands->abandoned++;
		errands->refused_until = deadline + PAUSE_PER_PATIENCE * patience_ns;
		fg_vec_push(&errands->overdue, fg_steal(errands->runner));
	}
	return !late;
}

void fg_errands_deinit(struct fg_errands *errands)
{
	if (errands->runner)
		dismiss(fg_steal(errands->runner));
	fg_vec_each(runner, &errands->overdue)
		dismiss(*runner);
	fg_vec_deinit(&errands->overdue);
}
