#include "hotplug.h"
#include <errno.h>
#include <fgtrace/base/units.h>
#include <sys/stat.h>

#define INTERVAL (200 * FG_MS)
#define UNHURRIED_INTERVAL FG_SECOND

/*
 * This directory is made anew each time that its CPU comes online, so even a brief absence shows,
 * and looking interrupts no CPU. Returns 0 if it is not there.
 */
static uint64_t incarnation(const struct fg_streams *streams, uint32_t cpu)
{
	FG_AUTO_FREE char *path =
		fg_format("%s/devices/system/cpu/cpu%u/topology", streams->access->host->sys, cpu);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

void fg_reviver_init(struct fg_reviver *reviver, const struct fg_streams *streams)
{
	reviver->looked_at = fg_clock_ns(CLOCK_MONOTONIC);
	fg_vec_each(ring, &streams->rings)
		fg_vec_push(&reviver->lives, (struct fg_cpu_life){ incarnation(streams, ring->cpu),
								   reviver->looked_at });
}

void fg_reviver_deinit(struct fg_reviver *reviver)
{
	fg_vec_deinit(&reviver->lives);
}

static bool has_ring(const struct fg_streams *streams, uint32_t cpu)
{
	fg_vec_each(ring, &streams->rings)
		if (ring->cpu == cpu)
			return true;
	return false;
}

static void note_return(struct fg_reviver *reviver, const struct fg_revival *revival,
			struct fg_cpu_ring *ring, uint64_t watched_at)
{
	uint64_t resumed = fg_clock_ns(CLOCK_MONOTONIC);
	revival->missed(revival->context, ring, watched_at, resumed);
	reviver->missed_ns += resumed - watched_at;
	reviver->returns++;
}

/* Takes up the CPUs that have been offline since the start. Returns how many it could not. */
static uint64_t add_newcomers(struct fg_reviver *reviver, struct fg_streams *streams,
			      const struct fg_revival *revival, uint64_t last_look)
{
	FG_AUTO_VEC struct fg_ids online = { 0 };
	fg_access_online_cpus(streams->access->host, &online);
	uint64_t failures = 0;
	fg_vec_each(cpu, &online) {
		if (has_ring(streams, *cpu))
			continue;
		int failure = fg_streams_add_cpu(streams, *cpu);
		failures += failure && failure != ENODEV;
		if (streams->rings.len == reviver->lives.len)
			continue;
		fg_vec_push(&reviver->lives,
			    (struct fg_cpu_life){ incarnation(streams, *cpu), reviver->looked_at });
		note_return(reviver, revival, fg_vec_last(&streams->rings), last_look);
	}
	return failures;
}

void fg_reviver_look(struct fg_reviver *reviver, struct fg_streams *streams,
		     const struct fg_revival *revival)
{
	uint64_t now = fg_clock_ns(CLOCK_MONOTONIC);
	if (now - reviver->looked_at < (streams->unhurried ? UNHURRIED_INTERVAL : INTERVAL))
		return;
	uint64_t last_look = reviver->looked_at;
	reviver->looked_at = now;
	uint64_t unwatched = add_newcomers(reviver, streams, revival, last_look);
	/* The events of tasks outlive a CPU's absence. */
	for (size_t i = 0; streams->access->system_wide && i < reviver->lives.len; i++) {
		struct fg_cpu_life *life = &reviver->lives.items[i];
		struct fg_cpu_ring *ring = &streams->rings.items[i];
		uint64_t latest = life->incarnation ? incarnation(streams, ring->cpu) : 0;
		if (latest && latest != life->incarnation) {
			revival->drain(revival->context, ring);
			int failure = fg_streams_reopen(streams, ring);
			if (failure) {
				/* The directory is there a moment before the CPU takes events. */
				unwatched += failure != ENODEV;
				continue;
			}
			note_return(reviver, revival, ring, life->watched_at);
			life->incarnation = latest;
		}
		life->watched_at = now;
	}
	reviver->unwatched = fg_max(reviver->unwatched, unwatched);
}
