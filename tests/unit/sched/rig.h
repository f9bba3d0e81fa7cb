/*
 * One thread in a scheduler, with short ways to tell it of events. A rig owns the records written.
 */
#pragma once

#include "collector/sched/machine.h"
#include "unit.h"
#include <fgtrace/base/units.h>

#define RUNNING FG_STATE_RUNNING
#define RUNNABLE FG_STATE_RUNNABLE
#define SLEEPING FG_STATE_SLEEPING
#define UNINTERRUPTIBLE FG_STATE_UNINTERRUPTIBLE
#define STOPPED FG_STATE_STOPPED
#define UNKNOWN FG_STATE_UNKNOWN

enum {
	TASK = 1,
	RENAMED,
	WAKER,
	OTHER_WAKER
};
enum {
	NO_STACK = 10,
	STACK,
	WAKER_STACK,
	OBSERVED_STACK
};
#define FUTEX 0x7000

/* Scripts count in microseconds from the window's start. */
#define START (1000 * FG_SECOND)
#define AT(us) (START + (uint64_t)(int64_t)(us)*FG_US)

struct rig {
	struct fg_sink sink;
	struct fg_scheduler scheduler;
	struct fg_sched_thread thread;
	FG_VEC(struct fg_wait) waits;
	FG_VEC(struct fg_thread_times) times;
	uint64_t lost_ns; /* in which waits are said to be missing */
};

struct rig *rig_create(bool counts_in_kernel);
void rig_destroy_at(struct rig **rig);
#define RIG(name, counts_in_kernel)                                                                \
	__attribute__((cleanup(rig_destroy_at))) struct rig *name = rig_create(counts_in_kernel)

/* At the window's start, with what /proc said. */
void rig_find(struct rig *rig, enum fg_state likely);
void rig_follow(struct rig *rig, int64_t us, enum fg_state state);
void rig_out(struct rig *rig, int64_t us, enum fg_state state);
void rig_wake(struct rig *rig, int64_t us, uint32_t waker);
void rig_in(struct rig *rig, int64_t us);
void rig_flush(struct rig *rig, int64_t us);
void rig_gap(struct rig *rig, int64_t from, int64_t until);
/* It lasts a microsecond. */
void rig_observe(struct rig *rig, int64_t us, enum fg_state state);
void rig_exit(struct rig *rig, int64_t us);
void rig_end(struct rig *rig, int64_t us);

/* All the records of times as one, from the first's start to the last's end. */
struct fg_thread_times rig_sum(const struct rig *rig);
/* The waits' weights, by state. */
void rig_weigh(const struct rig *rig, uint64_t ns[FG_STATE_COUNT]);
/* Records tile this time, each adds up, only the last is closed, and no wait sticks out. */
void rig_assert_life(const struct rig *rig, uint64_t from, uint64_t to);
void rig_assert_states(const struct rig *rig, const uint64_t us[FG_STATE_COUNT]);
#define assert_states(rig, ...)                                                                    \
	rig_assert_states(rig, (const uint64_t[FG_STATE_COUNT]){ __VA_ARGS__ })
/* A wait that is weighed by its length. */
const struct fg_wait *rig_assert_wait(const struct rig *rig, size_t index, enum fg_state state,
				      int64_t start, int64_t wake, int64_t end);
