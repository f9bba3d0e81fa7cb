/*
 * Gives samples their weights, and passes them on.
 *
 * Where the period changes, a sample stands for the events from it to the next sample on its CPU,
 * as the event's own counter shows them. So the end of a burst stays with the burst, and does not
 * go to whatever comes next; and the same holds for the events of samples that were lost.
 * Those can be very many, so they get the mean amount of the latest samples of that task and stack.
 */
#pragma once

#include "../records/entry.h"
#include <fgtrace/profile/sink.h>

struct fg_counter_weights {
	struct fg_sample last;	      /* its weight is what has not been passed on yet */
	uint64_t period, amount;      /* of the last */
	uint64_t run_sum, run_length; /* of the amounts of the samples in a row that were like it */
	uint64_t allowance;	      /* how many more events the last can stand for */
	uint64_t counted[FG_MOST_VARIANTS], lost[FG_MOST_VARIANTS];
};

/* Borrows the sink. Zero the rest. */
struct fg_weigher {
	struct fg_sink *sink;
	FG_VEC(struct fg_counter_weights) counters;
};

/*
 * `amount` is what each of its events weighs. A sample that is not wanted, with task 0, must come
 * here too: it ends the one before.
 */
void fg_weigh_sample(struct fg_weigher *weigher, const struct fg_entry *entry,
		     struct fg_sample *sample, uint64_t amount);
void fg_weigh_reading(struct fg_weigher *weigher, const struct fg_entry *entry);
void fg_weigher_deinit(struct fg_weigher *weigher);
