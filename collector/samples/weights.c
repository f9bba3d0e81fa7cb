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
	const struct fg_lane *lane = entry->gear->lane;
	struct fg_lane_weights *weights = fg_vec_at(&weigher->lanes, lane->number);
	size_t gear = (size_t)(entry->gear - lane->gears);
	uint64_t *counted = &weights->counted[lane->stream->feeder ? 0 : gear];
	uint64_t lost_events = fg_sub_capped(entry->lost, weights->lost[gear]) *
			       fg_max(weights->period, entry->period);
	weights->lost[gear] = fg_max(weights->lost[gear], entry->lost);
	weights->allowance += lost_events;

	uint64_t owed = entry->counted ? fg_sub_capped(count, *counted) : lost_events;
	/* The counter also counts the events of tasks whose samples BPF has dropped. */
	if (lane->stream->program)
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

void fg_weigh_mark(struct fg_weigher *weigher, const struct fg_entry *entry)
{
	const struct fg_lane *lane = entry->gear->lane;
	const struct fg_lane_weights *weights = fg_vec_at(&weigher->lanes, lane->number);
	struct fg_entry mark = *entry;
	/* The last event that it counts may have a sample on its way, with an amount of its own. */
	if (lane->stream->wants_all && entry->period == 1 &&
	    entry->lost <= weights->lost[entry->gear - lane->gears])
		mark.count = fg_sub_capped(mark.count, 1);
	settle(weigher, &mark, mark.count);
}

/* When events outnumber counters, each is counted for only a part of the time. */
static uint64_t undo_multiplexing(const struct fg_stream *stream,
				  const struct fg_perf_sample *taken, uint64_t weight)
{
	uint64_t enabled = stream->per_task ? stream->enabled_ns : taken->reading.enabled;
	uint64_t running = stream->per_task ? stream->running_ns : taken->reading.running;
	return running && running < enabled ? fg_scale(weight, enabled, running) : weight;
}

static void extend_run(struct fg_lane_weights *weights, const struct fg_sample *sample,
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
		     const struct fg_perf_sample *taken, struct fg_sample *sample, uint64_t amount)
{
	const struct fg_lane *lane = entry->gear->lane;
	if (!lane->stream->makes_up_loss) {
		sample->weight = undo_multiplexing(lane->stream, taken,
						   entry->gear->attr.freq
							   ? taken->period * (entry->skipped + 1)
							   : entry->period);
		pass_on(weigher, sample, amount);
		return;
	}
	/* A mark may have been read after this event, and yet be stamped before it. */
	bool already_counted =
		settle(weigher, entry, fg_sub_capped(entry->count, 1)) >= entry->count;
	struct fg_lane_weights *weights = &weigher->lanes.items[lane->number];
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
	fg_vec_deinit(&weigher->lanes);
}
