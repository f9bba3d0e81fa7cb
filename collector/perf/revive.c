#include "revive.h"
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

/* Those that were offline at the start have no ring. */
static uint64_t count_newcomers(const struct fg_access *access)
{
	FG_AUTO_VEC struct fg_ids online = { 0 };
	fg_access_online_cpus(access->host, &online);
	uint64_t count = 0;
	fg_vec_each(cpu, &online)
		count += !fg_ids_contain(&access->cpus, *cpu);
	return count;
}

void fg_reviver_look(struct fg_reviver *reviver, struct fg_streams *streams,
		     const struct fg_revival *revival)
{
	uint64_t now = fg_clock_ns(CLOCK_MONOTONIC);
	if (now - reviver->looked_at < (streams->unhurried ? UNHURRIED_INTERVAL : INTERVAL))
		return;
	reviver->looked_at = now;
	uint64_t unwatched = count_newcomers(streams->access);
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
			uint64_t resumed = fg_clock_ns(CLOCK_MONOTONIC);
			revival->missed(revival->context, ring, life->watched_at, resumed);
			reviver->missed_ns += resumed - life->watched_at;
			reviver->returns++;
			life->incarnation = latest;
		}
		life->watched_at = now;
	}
	reviver->unwatched = fg_max(reviver->unwatched, unwatched);
}
