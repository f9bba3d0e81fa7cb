#include "hotplug.h"
#include <errno.h>
#include <fgtrace/base/units.h>
#include <sys/stat.h>

#define INTERVAL (200 * FG_MS)
#define LONG_INTERVAL FG_SECOND

/*
 * This directory is made anew each time that its CPU comes online, so even a brief absence shows,
 * and looking interrupts no CPU. Returns 0 if it is not there.
 */
static uint64_t incarnation(const struct fg_evlist *evlist, uint32_t cpu)
{
	FG_AUTO_FREE char *path =
		fg_format("%s/devices/system/cpu/cpu%u/topology", evlist->access->host->sys, cpu);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

void fg_hotplug_watch_init(struct fg_hotplug_watch *hotplug, const struct fg_evlist *evlist)
{
	hotplug->looked_at = fg_clock_ns(CLOCK_MONOTONIC);
	fg_vec_each(ring, &evlist->rings)
		fg_vec_push(&hotplug->lives, (struct fg_cpu_life){ incarnation(evlist, ring->cpu),
								   hotplug->looked_at });
}

void fg_hotplug_watch_deinit(struct fg_hotplug_watch *hotplug)
{
	fg_vec_deinit(&hotplug->lives);
}

static bool has_ring(const struct fg_evlist *evlist, uint32_t cpu)
{
	fg_vec_each(ring, &evlist->rings)
		if (ring->cpu == cpu)
			return true;
	return false;
}

static void note_return(struct fg_hotplug_watch *hotplug, struct fg_ring_reader *reader,
			struct fg_cpu_ring *ring, uint64_t watched_at)
{
	uint64_t resumed = fg_clock_ns(CLOCK_MONOTONIC);
	fg_queue_push_gap(reader->queue, fg_max(watched_at, fg_min(ring->last_time, resumed)),
			  resumed);
	hotplug->missed_ns += resumed - watched_at;
	hotplug->returns++;
}

/* Takes up the CPUs that have been offline since the start. Returns how many it could not. */
static uint64_t add_newcomers(struct fg_hotplug_watch *hotplug, struct fg_ring_reader *reader,
			      uint64_t last_look)
{
	struct fg_evlist *evlist = reader->evlist;
	FG_AUTO_VEC struct fg_ids online = { 0 };
	fg_access_online_cpus(evlist->access->host, &online);
	uint64_t failures = 0;
	fg_vec_each(cpu, &online) {
		if (has_ring(evlist, *cpu))
			continue;
		int failure = fg_evlist_add_cpu(evlist, *cpu);
		failures += failure && failure != ENODEV;
		if (evlist->rings.len == hotplug->lives.len)
			continue;
		fg_vec_push(&hotplug->lives,
			    (struct fg_cpu_life){ incarnation(evlist, *cpu), hotplug->looked_at });
		note_return(hotplug, reader, fg_vec_last(&evlist->rings), last_look);
	}
	return failures;
}

void fg_hotplug_watch_look(struct fg_hotplug_watch *hotplug, struct fg_ring_reader *reader)
{
	struct fg_evlist *evlist = reader->evlist;
	uint64_t now = fg_clock_ns(CLOCK_MONOTONIC);
	if (now - hotplug->looked_at < (evlist->drains_seldom ? LONG_INTERVAL : INTERVAL))
		return;
	uint64_t last_look = hotplug->looked_at;
	hotplug->looked_at = now;
	uint64_t unwatched = add_newcomers(hotplug, reader, last_look);
	/* The events of tasks outlive a CPU's absence. */
	for (size_t i = 0; evlist->access->system_wide && i < hotplug->lives.len; i++) {
		struct fg_cpu_life *life = &hotplug->lives.items[i];
		struct fg_cpu_ring *ring = &evlist->rings.items[i];
		uint64_t latest = life->incarnation ? incarnation(evlist, ring->cpu) : 0;
		if (latest && latest != life->incarnation) {
			fg_read_ring(reader, ring);
			int failure = fg_evlist_reopen(evlist, ring);
			if (failure) {
				/* The directory is there a moment before the CPU takes events. */
				unwatched += failure != ENODEV;
				continue;
			}
			note_return(hotplug, reader, ring, life->watched_at);
			life->incarnation = latest;
		}
		life->watched_at = now;
	}
	hotplug->unwatched = fg_max(hotplug->unwatched, unwatched);
}
