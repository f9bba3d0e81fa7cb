#include "weights.h"

/* At this length, the older samples of a run count half as much, so that its mean can drift. */
#define LONGEST_RUN 4096

static void pass_on(struct fg_weigher *weigher, struct fg_sample *sample, uint64_t amount)
{
	sample->weight = fg_scale(sample->weight, amount, 1);
	if (sample->task && sample->weight)
		fg_sink_sample(weigher->sink, sample);
	sample->weight = 0;
}

/* Gives the last sample the events up to number `count`, and returns how many came before it. */
static uint64_t settle(struct fg_weigher *weigher, const struct fg_entry *entry, uint64_t count)
{
	struct fg_counter_weights *weights = fg_vec_at(&weigher->counters, entry->counter);
	enum fg_sampler sampler = entry->desc->sampler;
	uint64_t *counted = &weights->counted[sampler == FG_SAMPLER_BPF ? 0 : entry->variant];
	uint64_t *lost = &weights->lost[entry->variant];
	uint64_t uncounted = fg_sub_capped(count, *counted);
	/* BPF's count shows a loss at once, whichever variant had it. */
	uint64_t lost_events = sampler == FG_SAMPLER_BPF
				       ? fg_sub_capped(uncounted, weights->allowance)
				       : fg_sub_capped(entry->lost, *lost) *
						 fg_max(weights->period, entry->period);
	*lost = fg_max(*lost, entry->lost);
	weights->allowance += lost_events;

	uint64_t owed = entry->counted ? uncounted : lost_events;
	/* The counter also counts the events of tasks whose samples BPF has dropped. */
	if (sampler == FG_SAMPLER_FILTERED_PERF)
		owed = fg_min(owed, weights->allowance);
	weights->allowance = fg_sub_capped(weights->allowance, owed);
	uint64_t in_gap = fg_min(owed, lost_events);
	weights->last.weight =
		fg_add_capped(fg_scale(weights->last.weight + owed - in_gap, weights->amount, 1),
			      fg_scale(in_gap, weights->run_sum, weights->run_length));
	pass_on(weigher, &weights->last, 1);
	uint64_t before = fg_max(*counted, count);
	*counted = fg_max(*counted, entry->count);
	return before;
}

void fg_weigh_reading(struct fg_weigher *weigher, const struct fg_entry *entry)
{
	const struct fg_counter_weights *weights = fg_vec_at(&weigher->counters, entry->counter);
	struct fg_entry reading = *entry;
	/* The last event that it counts may have a sample on its way, with an amount of its own. */
	if (entry->desc->wants_all && entry->period == 1 &&
	    entry->lost <= weights->lost[entry->variant])
		reading.count = fg_sub_capped(reading.count, 1);
	settle(weigher, &reading, reading.count);
}

static void extend_run(struct fg_counter_weights *weights, const struct fg_sample *sample,
		       uint64_t amount)
{
	if (sample->task != weights->last.task || sample->stack != weights->last.stack)
		weights->run_sum = weights->run_length = 0;
	if (weights->run_length == LONGEST_RUN) {
		weights->run_sum /= 2;
		weights->run_length /= 2;
	}
	weights->run_sum = fg_add_capped(weights->run_sum, amount);
	weights->run_length++;
}

void fg_weigh_sample(struct fg_weigher *weigher, const struct fg_entry *entry,
		     struct fg_sample *sample, uint64_t amount)
{
	if (!entry->desc->makes_up_loss) {
		sample->weight = entry->period;
		pass_on(weigher, sample, amount);
		return;
	}
	/* A reading may have been taken after this event, and yet be stamped before it. */
	bool already_counted =
		settle(weigher, entry, fg_sub_capped(entry->count, 1)) >= entry->count;
	struct fg_counter_weights *weights = &weigher->counters.items[entry->counter];
	extend_run(weights, sample, amount);
	weights->last = *sample;
	weights->last.weight = entry->counted ? !already_counted : entry->period;
	weights->period = entry->period;
	weights->amount = amount;
	weights->allowance = entry->period - 1;
	if (!entry->counted || entry->period == 1)
		pass_on(weigher, &weights->last, amount);
}

void fg_weigher_deinit(struct fg_weigher *weigher)
{
	fg_vec_deinit(&weigher->counters);
}
