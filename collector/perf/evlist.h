/*
 * Events as they are open in the kernel.
 *
 * A stream is one event, with a lane for each CPU. The size of a sample's stack copy cannot be
 * changed on an open descriptor, nor can the period of an inherited one; so a lane has several
 * gears, each a descriptor (or one for each task), of which one is enabled.
 *
 * The set owns its streams, their descriptors and the rings. Once draining has begun, the draining
 * thread alone changes them, but for the members that are marked otherwise.
 */
#pragma once

#include "../probe/access.h"
#include "../records/decode.h"
#include "ring.h"
#include "../pacing/timers.h"
#include <fgtrace/base/map.h>
#include <stdatomic.h>

#define FG_MOST_GEARS 24
/* What a sample takes beside its copy, more or less. */
#define FG_SAMPLE_BYTES 512
/* In place of an errno: the kernel refused a stream's required filter. */
#define FG_FILTER_REFUSED (-1)

enum fg_role {
	FG_ROLE_TASKS,		/* forks, exits, renames and mappings; it owns the rings */
	FG_ROLE_SAMPLES,	/* an event that the user asked for */
	FG_ROLE_SWITCH,		/* sched_switch */
	FG_ROLE_WAKING,		/* sched_waking */
	FG_ROLE_SWITCH_RECORDS, /* PERF_RECORD_SWITCH_CPU_WIDE */
	FG_ROLE_BPF_STACKS,	/* waits and wakings that BPF has chosen */
	FG_ROLE_BPF_TOTALS,	/* a thread's totals, at its exit or renaming */
	FG_ROLE_CGROUP_MOVES,	/* cgroup_attach_task */
	FG_ROLE_EXECS,		/* sched_process_exec; it only wakes the draining thread */
};

enum fg_pacing {
	FG_PACE_NONE,	   /* the rate controller leaves it alone */
	FG_PACE_FREQUENCY, /* the kernel keeps the rate */
	FG_PACE_FIXED,	   /* the period stays, and under load the copies shrink */
	FG_PACE_ADAPTIVE,  /* under load the period rises */
};

struct fg_lane;

/* For a stream whose samples a BPF program chooses and writes. */
struct fg_feeder {
	void (*connect)(struct fg_feeder *feeder, uint32_t cpu, int fd);
	void (*set_period)(struct fg_feeder *feeder, uint32_t cpu, uint64_t period);
	/* The events so far. Each sample's raw data begins with this too. NULL if none is kept. */
	uint64_t (*count)(struct fg_feeder *feeder, uint32_t cpu);
	/* For a uprobe, and else NULL: the calls by all tasks, selected or not; and its removal. */
	uint64_t (*calls)(struct fg_feeder *feeder);
	void (*detach)(struct fg_feeder *feeder);
};

struct fg_gear {
	struct fg_lane *lane;
	struct perf_event_attr attr;
	FG_VEC(int) fds;
	uint32_t slowdown; /* what the stream's frequency is divided by */
	unsigned timer;	   /* for a clock: which of the lane's */
	uint64_t first_enabled_at;
	struct fg_counters reading; /* the latest, summed over the descriptors */
	struct fg_counters carried; /* the part of that from descriptors since closed */
	uint64_t dropped;	    /* samples for which the queue had no room */
	uint64_t lost_by_record;    /* from LOST records, where the kernel keeps no count */
};

struct fg_lane {
	struct fg_stream *stream;
	struct fg_cpu_ring *ring;
	uint32_t number;	     /* among all the lanes of the set */
	struct perf_event_attr attr; /* the stream's, as this CPU took it */
	struct fg_gear gears[FG_MOST_GEARS];
	size_t gear_count;
	struct fg_gear *gear;
	/* A sample that lies in the ring before `changed_at` was taken with the old period. */
	uint64_t period, old_period, changed_at;
	struct fg_timers timers; /* for a clock that is sampled by frequency */

	/* The rate controller's. */
	uint64_t window_start, first_sample, samples;
	uint64_t polled_count, least_period, calm_since;
	uint32_t affordable_copy;
	uint32_t slowdown; /* that its gear is to have */
	uint32_t stride,
		skipped; /* where the kernel's rate cannot change, 1 sample in `stride` is kept */
	bool user_frames_only; /* its gear is to walk no kernel stack */
};

struct fg_stream {
	const char *name;
	enum fg_role role;
	uint32_t event; /* in the profile */
	struct perf_event_attr attr;
	const char *filter; /* for a tracepoint; it only saves work, so it may be refused */
	int program;	    /* a BPF program that drops other tasks' samples, or 0 */
	struct fg_feeder *feeder;
	enum fg_pacing pacing;
	uint64_t period;	 /* at rest */
	uint64_t most_frequency; /* the kernel's limit */
	uint32_t copy;		 /* the most that is copied */
	bool fixed_copy;	 /* the user chose it */
	bool per_task;		 /* on the set's targets, and not on whole CPUs */
	bool on_listed_cpus;	 /* the user has named them, so it is opened on no others */
	bool makes_up_loss;	 /* events whose samples are missing go to the sample before them */
	FG_VEC(struct fg_lane) lanes;
	const struct fg_event_spec *spec; /* borrowed; NULL for clocks and the scheduler */
	const char *required_filter;	  /* the user's */
	uint32_t least_copy;
	bool chain_skips_caller; /* a kprobe's, where the kernel walks frame pointers */
	bool wants_all; /* its samples differ in more than their stacks, or are counts of calls */

	/* The rate controller's. The matches of a glob share the budget of the first. */
	struct fg_stream *payer; /* itself, unless it was set */
	double credit;		 /* in samples */
	size_t busy_lanes;
	_Atomic bool slowed; /* its fixed period has had to change */
	double debt;	     /* a probe's, in nanoseconds */
	uint64_t charged_calls;

	/* From the thread that unwinds: copies this small would do. 0 if it does not know. */
	_Atomic uint32_t enough_copy;
	/* For the notices. */
	_Atomic uint64_t highest_period, lost, enabled_ns, running_ns, closed_at;
	_Atomic uint32_t smallest_copy;
	_Atomic bool lost_kernel_frames;
	/* The main thread's: what was lost in the earlier segments, and in this one. */
	uint64_t lost_earlier, lost_noted;
};

struct fg_cpu_ring {
	struct fg_ring ring;
	uint32_t cpu;
	int fd;
	bool owns_fd; /* else its owner does */
	const struct fg_gear *owner;
	struct fg_gear *last_sampled;
	uint64_t last_time; /* of the last record */
	uint64_t drained_at;
	bool full_at_last_write;
	bool was_full; /* or may have been, since the counters were last read */
};

struct fg_streams {
	const struct fg_access *access;
	struct fg_ids targets; /* threads, for the streams that are per task */
	bool enable_on_exec;   /* the target is a command that has not begun */
	bool no_spare_gears;   /* there are too few descriptors */
	bool unhurried;	       /* every rate is steady, and the rings may be left to fill up */
	FG_VEC(struct fg_cpu_ring) rings;
	FG_VEC(struct fg_stream *) all;
	struct fg_map gear_of_id;
	uint32_t lane_count;
};

/* Opens the stream of task records, and rings of this size or as near as is allowed. */
struct fg_error *fg_streams_open_rings(struct fg_streams *streams, size_t ring_size);
/* Opens a copy of `wanted` on these CPUs, or with none on all. Returns 0, or errno. */
int fg_streams_add(struct fg_streams *streams, const struct fg_stream *wanted,
		   const struct fg_ids *cpus);
/* Closes the streams that were added after there were `count`. */
void fg_streams_truncate(struct fg_streams *streams, size_t count);
/* Replaces the running events of a CPU that has been offline. Returns 0, or errno. */
int fg_streams_reopen(struct fg_streams *streams, struct fg_cpu_ring *ring);
/* Gives a CPU that has come online a ring, and running events. Returns 0, or the first errno. */
int fg_streams_add_cpu(struct fg_streams *streams, uint32_t cpu);
void fg_streams_deinit(struct fg_streams *streams);

void fg_stream_enable(const struct fg_streams *streams, struct fg_stream *stream, bool on);
/* Closes its descriptors for good. Its samples that are still in the rings can be read. */
void fg_stream_close(struct fg_stream *stream, uint64_t time);
/* Changes a running lane to this period and copy size, or to the nearest that it can have. */
void fg_lane_shift(struct fg_streams *streams, struct fg_lane *lane, uint64_t period,
		   uint32_t copy);
/* Brings gear->reading up to date. */
void fg_gear_read(const struct fg_streams *streams, struct fg_gear *gear);
/* All of a gear's samples that are known not to have arrived. */
uint64_t fg_gear_lost(const struct fg_gear *gear);

/* Whether a gear takes the stacks that its lane now wants, with this size of copy. */
static inline bool fg_gear_fits(const struct fg_gear *gear, uint32_t copy)
{
	const struct fg_lane *lane = gear->lane;
	return gear->attr.sample_stack_user == copy && gear->slowdown == lane->slowdown &&
	       gear->timer == lane->timers.current &&
	       gear->attr.exclude_callchain_kernel ==
		       (lane->user_frames_only || lane->attr.exclude_callchain_kernel);
}

/*
 * An eighth of the ring. An event that comes in bursts wakes the draining thread after so many
 * samples. One with a steady rate is drained by the time instead: if its own samples woke fgtrace,
 * fgtrace would run just after them, never be sampled, and have its time put down to other tasks.
 */
static inline uint64_t fg_samples_in_round(const struct fg_lane *lane, uint32_t copy)
{
	return lane->ring->ring.size / 8 / (copy + FG_SAMPLE_BYTES);
}

static inline bool fg_stream_has_timers(const struct fg_stream *stream)
{
	return stream->attr.freq && stream->attr.type == PERF_TYPE_SOFTWARE;
}

static inline bool fg_stream_is_uprobe(const struct fg_stream *stream)
{
	return stream->spec && stream->spec->type.class == FG_EVENT_UPROBE;
}

static inline size_t fg_streams_ring_size(const struct fg_streams *streams)
{
	return streams->rings.items[0].ring.size;
}
