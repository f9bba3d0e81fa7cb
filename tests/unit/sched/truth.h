/*
 * A random true schedule of one thread, against which the machine is checked. It owns its waits.
 */
#pragma once

#include "rig.h"

struct true_wait {
	uint64_t start, wake, end;
	enum fg_state state;
	uint64_t early; /* a waking in the run before it, which ends it if wake == start; or 0 */
};

/* The thread runs between its waits. Unless it exits, they go on past the window's end. */
struct truth {
	uint64_t from, to; /* its life in the window */
	uint64_t end;	   /* the window's */
	bool born, exits;
	FG_VEC(struct true_wait) waits;
};

uint64_t truth_below(uint64_t *seed, uint64_t limit);
bool truth_chance(uint64_t *seed, unsigned percent);
/* From a microsecond to `most`, with all magnitudes alike. */
uint64_t truth_length(uint64_t *seed, uint64_t most);

void truth_init(struct truth *truth, uint64_t *seed);
void truth_deinit(struct truth *truth);
/* The wait that it is in, or NULL if it is running. */
const struct true_wait *truth_wait_at(const struct truth *truth, uint64_t time);
enum fg_state truth_state_at(const struct truth *truth, uint64_t time);
/* Times, switches and the histogram, from the start of its life in the window. */
struct fg_thread_times truth_until(const struct truth *truth, uint64_t time);

void truth_assert_equalled(const struct truth *truth, const struct rig *rig);
void truth_assert_not_exceeded(const struct truth *truth, const struct rig *rig);
