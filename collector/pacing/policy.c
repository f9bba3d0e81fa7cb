#include "policy.h"
#include <fgtrace/base/units.h>
#include <fgtrace/collector/collector.h>

/* All rings together, unless there are so many CPUs that each would be under the least. */
#define RING_BUDGET ((size_t)256 << 20)
#define LEAST_RING ((size_t)512 << 10)
#define LARGEST_RING ((size_t)8 << 20)
/* A lane may fill its ring this many times a second. */
#define FILLS_PER_SECOND 70

/*
 * An event may take SUSTAINED samples a second on all CPUs together. It begins with CREDIT more,
 * of which it may spend half in a second, so that short bursts are seen in detail. Samples
 * without copies cost a fraction as much.
 */
#define SUSTAINED 4000.0
#define CREDIT 40000.0
#define CHEAP_SAMPLES 5.0
/* The kernel walks a sample's frames before a BPF filter can drop it; this bounds that work. */
#define MOST_OVERFLOWS_PER_SECOND 50000

/* Walking the kernel's stack is the dearest part of a waking, and the least telling. */
#define MOST_WAKINGS_WITH_KERNEL_FRAMES 20000

/* Samples a second on a CPU. To have fewer would save nothing. */
#define LEAST_FREQUENCY 9.0
#define LEAST_FIXED_RATE 50.0
/* On all CPUs. With fewer, chance decides how a count is split among the tasks of a CPU. */
#define LEAST_SUSTAINED 500

#define LONGEST_PERIOD UINT64_C(1000000000000)
/* A thread's first waits are taken whatever the quantum, so raising it does not always help. */
#define LONGEST_QUANTUM (4 * FG_SECOND)

#define QUICK_WINDOW (10 * FG_MS)
#define SLOW_WINDOW (100 * FG_MS)
#define POLL_INTERVAL (250 * FG_MS)
#define CALM (500 * FG_MS)

/* The last costs no more than the rest of its sample, and leads out of a library's wrappers. */
static const uint32_t copy_sizes[] = { FG_LARGEST_COPY, 32768,		FG_WHOLE_COPY, 8192,
				       FG_SMALL_COPY,	FG_SAMPLE_BYTES };

size_t fg_rate_ring_size(size_t cpu_count, size_t budget, uint64_t bytes_per_second, bool bursts)
{
	size_t size = LEAST_RING;
	while (size < LARGEST_RING && size * 2 * cpu_count <= fg_min(budget, RING_BUDGET) &&
	       (bursts || size < bytes_per_second / 5))
		size *= 2;
	return size;
}

static double ring_allowance(size_t ring_size, uint32_t copy)
{
	return (double)ring_size * FILLS_PER_SECOND / (copy + FG_SAMPLE_BYTES);
}

static uint32_t copy_for_rate(size_t ring_size, double rate, uint32_t most)
{
	fg_array_each(size, copy_sizes)
		if (*size <= most && rate <= ring_allowance(ring_size, *size))
			return *size;
	return 0;
}

uint32_t fg_rate_first_copy(size_t ring_size, uint64_t samples_per_second)
{
	if (!samples_per_second)
		return ring_size < LARGEST_RING ? FG_WHOLE_COPY : 32768;
	/* A steady rate lasts, so it gets half the allowance of a burst. */
	uint32_t copy = copy_for_rate(ring_size, 2.0 * (double)samples_per_second, FG_LARGEST_COPY);
	return (uint32_t)fg_max(copy, FG_WHOLE_COPY);
}

/* Threads that run in lockstep do not alias with a prime period. */
static uint64_t next_prime(uint64_t number)
{
	for (;; number++) {
		uint64_t divisor = 2;
		while (divisor * divisor <= number && number % divisor)
			divisor++;
		if (divisor * divisor > number)
			return number;
	}
}

static double per_second(uint64_t count, uint64_t ns)
{
	return (double)count * FG_SECOND / (double)fg_max(ns, 1);
}

static void mark(struct fg_rate_controller *controller, struct fg_gear *gear, uint64_t period)
{
	const struct fg_stream *stream = gear->lane->stream;
	fg_gear_read(controller->streams, gear);
	struct fg_entry *entry =
		stream->makes_up_loss ? fg_queue_add(controller->queue, 0, true) : NULL;
	if (!entry)
		return;
	entry->kind = FG_ENTRY_MARK;
	entry->time = fg_clock_ns(CLOCK_MONOTONIC);
	entry->gear = gear;
	entry->period = period;
	entry->counted = stream->feeder || gear->attr.sample_type & PERF_SAMPLE_READ;
	entry->count = gear->reading.count;
	entry->lost = fg_gear_lost(gear);
}

static void shift(struct fg_rate_controller *controller, struct fg_lane *lane, uint64_t period)
{
	struct fg_stream *stream = lane->stream;
	uint32_t enough = stream->per_task ? 0 : stream->enough_copy;
	uint32_t copy = (uint32_t)fg_min(lane->affordable_copy, enough ?: UINT32_MAX);
	copy = (uint32_t)fg_max(copy, stream->least_copy);
	struct fg_gear *old = lane->gear;
	if (period != lane->period || !fg_gear_fits(old, copy)) {
		fg_lane_shift(controller->streams, lane, period, copy);
		if (lane->gear != old || lane->period != lane->old_period)
			mark(controller, old, lane->old_period);
	}
	/* Also without a change, since each segment of a long recording has its own notices. */
	stream->highest_period = fg_max(stream->highest_period, lane->period);
	if (lane->affordable_copy < stream->copy && (!enough || copy != enough))
		stream->smallest_copy =
			(uint32_t)fg_min(stream->smallest_copy, lane->gear->attr.sample_stack_user);
}

static uint64_t fitting_period(const struct fg_lane *lane, double rate, double allowed)
{
	double fitting = (double)lane->period * rate / allowed;
	uint64_t most = lane->stream->role == FG_ROLE_BPF_STACKS ? LONGEST_QUANTUM : LONGEST_PERIOD;
	uint64_t period = fitting < (double)most ? (uint64_t)fitting + 1 : most;
	period = fg_max(period, lane->least_period);
	if (period == lane->stream->period)
		return period;
	/* Each change costs a little accuracy, so small ones are not worth making. */
	bool near = period < lane->period + lane->period / 2 && period > lane->period / 2;
	return near ? lane->period : next_prime(period);
}

static void fit_copy(struct fg_lane *lane, double rate, uint64_t now)
{
	const struct fg_stream *stream = lane->stream;
	size_t ring_size = lane->ring->ring.size;
	if (stream->fixed_copy)
		return;
	lane->affordable_copy = copy_for_rate(ring_size, rate, lane->affordable_copy);
	uint32_t roomy = copy_for_rate(ring_size, rate * 2, stream->copy);
	if (roomy <= lane->affordable_copy)
		lane->calm_since = now;
	else if (now - lane->calm_since >= CALM)
		lane->affordable_copy = roomy;
}

/* While there is credit and nothing is lost, a burst is cheap enough to be had exactly. */
static bool keeps_burst(const struct fg_lane *lane)
{
	const struct fg_stream *stream = lane->stream;
	return stream->wants_all && lane->period == stream->period &&
	       lane->least_period == stream->period && stream->payer->credit > CREDIT / 2 &&
	       !lane->ring->was_full && !lane->gear->dropped;
}

static void fit_wakings(struct fg_lane *lane, double rate)
{
	double most = MOST_WAKINGS_WITH_KERNEL_FRAMES;
	lane->user_frames_only = rate > (lane->user_frames_only ? most / 2 : most);
	if (lane->user_frames_only)
		lane->stream->lost_kernel_frames = true;
}

/* Lowers a rate that the user has chosen, or that has no gear to be lowered by. */
static uint64_t slow_lane(const struct fg_governor *governor, struct fg_lane *lane, double rate,
			  uint64_t period)
{
	struct fg_stream *stream = lane->stream;
	if (stream->pacing == FG_PACE_FREQUENCY) {
		uint32_t slowdown = fg_governor_slowdown(
			governor, (double)stream->attr.sample_freq / LEAST_FREQUENCY);
		/* A new period would not reach the weights of a clock's samples, so it takes a
		 * gear. */
		lane->slowdown = stream->per_task ? 1 : slowdown;
		lane->stride = slowdown / lane->gear->slowdown;
	} else if (stream->per_task || stream->attr.sample_type & PERF_SAMPLE_PERIOD) {
		lane->stride = fg_governor_slowdown(governor, rate / LEAST_FIXED_RATE);
	} else if (stream->pacing == FG_PACE_FIXED) {
		double unslowed = rate * fg_share(lane->period, stream->period);
		period = stream->period *
			 fg_governor_slowdown(governor, unslowed / LEAST_FIXED_RATE);
		stream->slowed |= period != stream->period;
	}
	return period;
}

static void review_lane(struct fg_rate_controller *controller, struct fg_lane *lane, double allowed,
			uint64_t now)
{
	struct fg_stream *stream = lane->stream;
	size_t ring_size = lane->ring->ring.size;
	uint32_t copy = lane->gear->attr.sample_stack_user;
	bool raised = lane->period > stream->period && !stream->slowed;
	/* Fewer samples than the ring holds are a burst that can be had whole. */
	bool flooded = lane->samples >= ring_size / (copy + FG_SAMPLE_BYTES);
	uint64_t elapsed = fg_sub_capped(now, lane->window_start);
	if (!flooded && elapsed < (raised ? QUICK_WINDOW : SLOW_WINDOW))
		return;

	double rate = per_second(lane->samples,
				 flooded ? fg_sub_capped(now, lane->first_sample) : elapsed);
	uint64_t period = lane->period;
	if (stream->pacing == FG_PACE_ADAPTIVE) {
		double most = ring_allowance(ring_size, copy);
		if (!keeps_burst(lane) || controller->governor.level)
			period = fitting_period(lane, rate, allowed < most ? allowed : most);
	} else {
		fit_copy(lane, rate, now);
	}
	if (stream->role == FG_ROLE_SAMPLES)
		period = slow_lane(&controller->governor, lane, rate, period);
	else if (stream->pacing == FG_PACE_FIXED && controller->governor.level &&
		 !stream->fixed_copy)
		lane->affordable_copy = 0;
	/* Each new task starts its own copy of a timer afresh, and would lose time with each. */
	if (fg_stream_has_timers(stream) && !stream->per_task)
		fg_timers_advance(&lane->timers, now, stream->lanes.len);
	if (stream->role == FG_ROLE_WAKING)
		fit_wakings(lane, rate);
	stream->payer->credit -=
		(double)lane->samples / (copy > stream->least_copy ? 1 : CHEAP_SAMPLES);
	lane->samples = 0;
	lane->window_start = now;
	shift(controller, lane, period);
}

/* A payer comes before the other streams that share its budget. */
static void take_stock(const struct fg_rate_controller *controller, struct fg_stream *stream,
		       uint64_t now)
{
	if (stream->payer == stream) {
		stream->credit += SUSTAINED * (double)(now - controller->reviewed_at) / FG_SECOND;
		if (stream->credit > CREDIT || !controller->reviewed_at)
			stream->credit = CREDIT;
		if (stream->credit < 0)
			stream->credit = 0;
		stream->busy_lanes = 0;
	}
	/* The lanes that have had their period raised, or might have, share the allowance. */
	fg_vec_each(lane, &stream->lanes)
		stream->payer->busy_lanes +=
			lane->period > stream->period ||
			lane->samples * stream->lanes.len > (uint64_t)(SUSTAINED / 40);
}

static uint64_t time_to_fill(const struct fg_lane *lane)
{
	uint64_t samples = fg_max(fg_samples_in_round(lane, lane->gear->attr.sample_stack_user), 1);
	return samples * lane->gear->slowdown * FG_SECOND / lane->stream->attr.sample_freq;
}

static void review_stream(struct fg_rate_controller *controller, struct fg_stream *stream,
			  uint64_t now)
{
	const struct fg_stream *payer = stream->payer;
	double allowed = payer->credit / 2 > SUSTAINED ? payer->credit / 2 : SUSTAINED;
	uint32_t thrift = fg_governor_slowdown(&controller->governor, SUSTAINED);
	if (thrift > 1)
		allowed = (double)fg_max((uint64_t)SUSTAINED / thrift, LEAST_SUSTAINED);
	allowed *= (stream->copy > stream->least_copy ? 1 : CHEAP_SAMPLES) /
		   (double)fg_max(payer->busy_lanes, 1);
	fg_vec_each(lane, &stream->lanes) {
		review_lane(controller, lane, allowed, now);
		if (stream->pacing == FG_PACE_FREQUENCY)
			controller->longest_round =
				fg_min(controller->longest_round, time_to_fill(lane));
		controller->watchful |=
			lane->period > lane->least_period && !stream->slowed && thrift == 1;
	}
}

void fg_rate_review(struct fg_rate_controller *controller, uint64_t now)
{
	if (now - controller->polled_at >= POLL_INTERVAL)
		fg_rate_poll(controller, now);
	if (fg_governor_is_due(&controller->governor, now))
		fg_governor_review(&controller->governor, now,
				   fg_clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	controller->watchful = false;
	controller->longest_round = UINT64_MAX;
	fg_vec_each(stream, &controller->streams->all)
		take_stock(controller, *stream, now);
	fg_vec_each(stream, &controller->streams->all)
		if ((*stream)->pacing != FG_PACE_NONE)
			review_stream(controller, *stream, now);
	controller->reviewed_at = now;
}

static void poll_lane(struct fg_rate_controller *controller, struct fg_lane *lane, uint64_t elapsed)
{
	const struct fg_stream *stream = lane->stream;
	mark(controller, lane->gear, lane->period);
	if (!stream->program || stream->pacing != FG_PACE_ADAPTIVE)
		return;
	uint64_t count = 0;
	for (size_t i = 0; i < lane->gear_count; i++)
		count += lane->gears[i].reading.count;
	uint64_t rate = (uint64_t)per_second(fg_sub_capped(count, lane->polled_count), elapsed);
	lane->least_period = next_prime(rate / MOST_OVERFLOWS_PER_SECOND + 1);
	lane->polled_count = count;
}

void fg_rate_poll(struct fg_rate_controller *controller, uint64_t now)
{
	fg_vec_each(each, &controller->streams->all) {
		struct fg_stream *stream = *each;
		bool timed = stream->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED;
		uint64_t lost = 0;
		uint64_t enabled = 0;
		uint64_t running = 0;
		fg_vec_each(lane, &stream->lanes) {
			/* A reading interrupts the other CPU, so none is taken without a reason. */
			bool silent = stream->wants_all && !lane->first_sample && !stream->program;
			if (timed ||
			    ((stream->makes_up_loss || fg_stream_is_uprobe(stream)) && !silent) ||
			    lane->ring->was_full)
				poll_lane(controller, lane, now - controller->polled_at);
			uint64_t lane_enabled = 0;
			for (size_t i = 0; i < lane->gear_count; i++) {
				lost += fg_gear_lost(&lane->gears[i]);
				lane_enabled += lane->gears[i].reading.enabled;
				running += lane->gears[i].reading.running;
			}
			/* A task's event for one CPU is enabled while the task runs on any. */
			enabled = stream->per_task ? fg_max(enabled, lane_enabled)
						   : enabled + lane_enabled;
		}
		stream->lost = lost;
		stream->enabled_ns = enabled;
		stream->running_ns = running;
	}
	fg_vec_each(ring, &controller->streams->rings)
		ring->was_full = false;
	controller->polled_at = now;
}
