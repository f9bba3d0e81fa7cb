#include "drain.h"
#include "attr.h"
#include <errno.h>
#include <fgtrace/base/units.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define LARGEST_RECORD 65536
#define ROUND (40 * FG_MS)
/* These end at multiples of their length, so that flushes can follow them closely. */
#define UNHURRIED_ROUND (250 * FG_MS)
#define WATCHFUL_ROUND (5 * FG_MS)
#define SHORTEST_ROUND FG_MS
/* A record is stamped before it is written. Those of other CPUs wait this long for it. */
#define IN_FLIGHT (10 * FG_MS)
/* No round takes so long. */
#define STUCK FG_SECOND
#define DEMOTED_FOR (30 * FG_SECOND)
/* A new program has mapped its libraries by then, and has had a sample at most. */
#define AFTER_EXEC (20 * FG_MS)

static bool has_own_id_in_reading(const struct fg_gear *gear)
{
	return gear && gear->attr.type == PERF_TYPE_SOFTWARE &&
	       gear->attr.sample_type & PERF_SAMPLE_READ;
}

/*
 * When several events on a CPU sample one software count, Linux 6.3 and some later versions give
 * all their samples the id and the time of the first, which may be another profiler's. The id in
 * the counter's reading is always right.
 */
static struct fg_gear *gear_of_sample(const struct fg_drain *drain,
				      const struct perf_event_header *header, bool *mislabelled)
{
	const struct fg_map *gears = &drain->streams->gear_of_id;
	struct fg_cursor cursor = fg_cursor_over(header + 1, header->size - sizeof(*header));
	fg_cursor_array(&cursor, 3, sizeof(uint64_t)); /* ip, tid and time */
	struct fg_gear *labelled = fg_map_get_pointer(gears, fg_cursor_u64(&cursor));
	if (labelled && !has_own_id_in_reading(labelled))
		return labelled;
	fg_cursor_array(&cursor, 2, sizeof(uint64_t)); /* cpu and count */
	struct fg_gear *read = fg_map_get_pointer(gears, fg_cursor_u64(&cursor));
	*mislabelled = !labelled;
	return has_own_id_in_reading(read) ? read : labelled;
}

static void add_gap(struct fg_drain *drain, struct fg_cpu_ring *ring, uint64_t from, uint64_t until)
{
	struct fg_entry *entry = fg_queue_add(drain->queue, 0, true);
	if (entry)
		*entry = (struct fg_entry){
			.time = from, .gear = ring->owner, .until = until, .kind = FG_ENTRY_GAP
		};
}

/* The ring is charged for the whole of a copy, but only the part that was filled is kept. */
static struct fg_entry *copy_sample(struct fg_queue *queue, const struct perf_event_header *header,
				    const struct fg_perf_sample *sample)
{
	size_t head_size = (size_t)(sample->stack - (const uint8_t *)header);
	uint64_t kept = sample->stack_size & ~(uint64_t)7;
	/* A copy has its size before it and, unless it is empty, after it. */
	size_t copy_size = kept ? kept + sizeof(kept) : 0;
	size_t tail_at = head_size + (sample->stack_space ? sample->stack_space + sizeof(kept) : 0);
	size_t tail_size = header->size - tail_at;
	struct fg_entry *entry = fg_queue_add(queue, head_size + copy_size + tail_size, false);
	if (!entry)
		return NULL;
	char *record = (char *)entry->record;
	memcpy(record, header, head_size + kept);
	if (sample->stack_space)
		memcpy(record + head_size - sizeof(kept), &kept, sizeof(kept));
	if (kept)
		memcpy(record + head_size + kept, &kept, sizeof(kept));
	memcpy(record + head_size + copy_size, (const char *)header + tail_at, tail_size);
	entry->copy_was_cut = fg_perf_copy_was_cut(sample);
	return entry;
}

static void note_counts(struct fg_entry *entry, const struct fg_perf_sample *sample)
{
	const struct fg_gear *gear = entry->gear;
	const struct fg_feeder *feeder = gear->lane->stream->feeder;
	entry->lost = fg_gear_lost(gear);
	if (feeder && feeder->count) {
		struct fg_cursor raw = fg_cursor_over(sample->raw, sample->raw_size);
		entry->count = fg_cursor_u64(&raw);
		entry->counted = true;
	} else if (gear->attr.sample_type & PERF_SAMPLE_READ) {
		entry->count = gear->carried.count + sample->reading.count;
		entry->counted = true;
		entry->lost += gear->carried.lost + sample->reading.lost - gear->reading.lost;
	}
}

/*
 * A timer first fires after a whole period, where one with a random phase would on average after
 * half. So that its share of time adds up, its first sample weighs half as much again.
 */
static uint64_t timer_weight(const struct fg_gear *gear, uint64_t time)
{
	uint64_t period = gear->attr.sample_period;
	bool first = !gear->lane->stream->per_task &&
		     time < gear->first_enabled_at + period + period / 2;
	return first ? period + period / 2 : period;
}

static bool take_sample(struct fg_drain *drain, struct fg_gear *gear,
			const struct perf_event_header *header, const struct fg_perf_record *record)
{
	struct fg_lane *lane = gear->lane;
	if (lane->stream->role == FG_ROLE_EXECS) {
		drain->extra_round = drain->extra_round ?: drain->round_began + AFTER_EXEC;
		return true;
	}
	fg_rate_count(lane, record->time, 1);
	if (++lane->skipped < lane->stride)
		return true;
	uint32_t skipped = lane->skipped - 1;
	lane->skipped = 0;
	struct fg_entry *entry = copy_sample(drain->queue, header, &record->sample);
	if (!entry) {
		gear->dropped++;
		return false;
	}
	entry->time = record->time;
	entry->gear = gear;
	entry->period = lane->ring->ring.tail <= lane->changed_at ? lane->old_period : lane->period;
	if (lane->stream->per_task)
		entry->period = gear->attr.sample_period;
	if (fg_stream_has_timers(lane->stream))
		entry->period = timer_weight(gear, record->time);
	entry->skipped = skipped;
	entry->period *= skipped + 1;
	note_counts(entry, &record->sample);
	return true;
}

static void take_loss(struct fg_drain *drain, struct fg_cpu_ring *ring, struct fg_gear *likely,
		      const struct fg_perf_record *record, bool first)
{
	ring->was_full = true;
	/* The record comes with the next write, which may be long after the ring had room again. */
	uint64_t until = first ? fg_min(record->time, ring->drained_at) : record->time;
	add_gap(drain, ring, ring->last_time, fg_max(until, ring->last_time));
	if (!likely)
		return;
	fg_rate_count(likely->lane, ring->last_time, record->lost);
	if (!(likely->attr.read_format & FG_FORMAT_LOST))
		likely->lost_by_record += record->lost;
}

static bool take_other(struct fg_drain *drain, const struct fg_gear *gear,
		       const struct perf_event_header *header, const struct fg_perf_record *record)
{
	bool vital = record->type != PERF_RECORD_SWITCH_CPU_WIDE;
	struct fg_entry *entry = fg_queue_add(drain->queue, header->size, vital);
	if (!entry)
		return false;
	entry->time = record->time;
	entry->gear = gear;
	memcpy(entry->record, header, header->size);
	return true;
}

static void drain_ring(struct fg_drain *drain, struct fg_cpu_ring *ring)
{
	fg_ring_begin(&ring->ring);
	uint64_t waiting = ring->ring.head - ring->ring.tail;
	if (waiting)
		ring->full_at_last_write = waiting + LARGEST_RECORD > ring->ring.size;
	ring->was_full |= ring->full_at_last_write;
	uint64_t dropping_since = 0;
	const struct perf_event_header *header;
	for (bool first = true; (header = fg_ring_next(&ring->ring, drain->scratch));
	     first = false) {
		bool is_sample = header->type == PERF_RECORD_SAMPLE;
		bool mislabelled = false;
		struct fg_gear *gear =
			is_sample ? gear_of_sample(drain, header, &mislabelled) : NULL;
		const struct fg_gear *layout = is_sample ? gear : ring->owner;
		struct fg_perf_record record;
		if (!layout || !fg_perf_decode(&layout->attr, header, header->size, &record)) {
			drain->undecodable++;
			continue;
		}
		record.time += (uint64_t)drain->clock_offset;
		if (mislabelled)
			record.time = fg_min(
				fg_max(record.time, fg_max(ring->last_time, ring->drained_at)),
				fg_clock_ns(CLOCK_MONOTONIC));
		if (!is_sample)
			gear = fg_map_get_pointer(&drain->streams->gear_of_id, record.id);

		bool taken = true;
		if (is_sample) {
			taken = take_sample(drain, gear, header, &record);
			ring->last_sampled = gear;
		} else if (record.type == PERF_RECORD_LOST) {
			/* It does not say whose they were; most likely they were like the last. */
			take_loss(drain, ring, ring->last_sampled ?: gear, &record, first);
		} else if (record.type == PERF_RECORD_LOST_SAMPLES && gear) {
			gear->lost_by_record += record.lost;
		} else {
			taken = take_other(drain, gear ?: ring->owner, header, &record);
			if (!taken && gear)
				gear->dropped++;
		}
		if (!taken && !dropping_since)
			dropping_since = record.time;
		ring->last_time = record.time;
	}
	if (dropping_since)
		add_gap(drain, ring, dropping_since, ring->last_time);
	ring->drained_at = fg_clock_ns(CLOCK_MONOTONIC);
}

static void drain_rings(struct fg_drain *drain)
{
	fg_vec_each(ring, &drain->streams->rings)
		drain_ring(drain, ring);
}

static void drain_dead_ring(void *drain, struct fg_cpu_ring *ring)
{
	drain_ring(drain, ring);
}

static void note_absence(void *drain, struct fg_cpu_ring *ring, uint64_t from, uint64_t until)
{
	add_gap(drain, ring, fg_max(from, fg_min(ring->last_time, until)), until);
}

/* The scheduler's streams go on a little longer: they tell the stacks of the last waits. */
static void end_window(struct fg_drain *drain, uint64_t end)
{
	drain->ender->ended(drain->ender, end);
	fg_priority_raise(&drain->priority);
	fg_vec_each(stream, &drain->streams->all)
		if ((*stream)->role == FG_ROLE_SAMPLES)
			fg_stream_enable(drain->streams, *stream, false);
	drain->end = end;
}

static void wait_for_records(struct fg_drain *drain)
{
	uint64_t timeout = drain->controller.watchful ? WATCHFUL_ROUND : ROUND;
	if (drain->controller.longest_round)
		timeout = fg_min(timeout, fg_max(drain->controller.longest_round, SHORTEST_ROUND));
	if (drain->streams->unhurried)
		timeout = UNHURRIED_ROUND - fg_clock_ns(CLOCK_MONOTONIC) % UNHURRIED_ROUND;
	if (drain->extra_round)
		timeout = fg_min(timeout,
				 fg_sub_capped(drain->extra_round, fg_clock_ns(CLOCK_MONOTONIC)));
	if (drain->end)
		timeout = IN_FLIGHT / 4;
	uint64_t deadline = drain->deadline;
	if (deadline && !drain->end)
		timeout = fg_min(timeout, fg_sub_capped(deadline, fg_clock_ns(CLOCK_MONOTONIC)));
	/* The rings follow the doorbell and the ender. A CPU that comes online adds one. */
	for (size_t i = drain->polled.len - 2; i < drain->streams->rings.len; i++)
		fg_vec_push(&drain->polled,
			    (struct pollfd){ drain->streams->rings.items[i].fd, POLLIN });
	/* Whatever would end the recording stays pending until there is one to end. */
	drain->polled.items[1].fd = deadline && !drain->end ? drain->ender->fd : -1;
	/* Until an extra round the rings are not polled, or every exec of a storm would be one. */
	size_t count = drain->extra_round ? 2 : drain->polled.len;
	if (ppoll(drain->polled.items, count, &(struct timespec){ 0, (long)timeout }, NULL) <= 0)
		return;
	eventfd_t rings;
	if (drain->polled.items[0].revents)
		eventfd_read(drain->doorbell, &rings);
	/* The event of a task that has exited is ready for ever. */
	fg_vec_each(polled, &drain->polled)
		if (polled->revents & POLLHUP)
			polled->fd = -1;
}

static void review(struct fg_drain *drain, bool ends)
{
	uint64_t since = drain->shedder.reviewed_at;
	if (!ends)
		fg_rate_review(&drain->controller, fg_clock_ns(CLOCK_MONOTONIC));
	if (fg_shed_review(&drain->shedder, &drain->controller, fg_clock_ns(CLOCK_MONOTONIC)))
		add_gap(drain, drain->streams->rings.items, since, fg_clock_ns(CLOCK_MONOTONIC));
}

static void *run(void *argument)
{
	struct fg_drain *drain = argument;
	while (!drain->quit) {
		wait_for_records(drain);
		uint64_t now = fg_clock_ns(CLOCK_MONOTONIC);
		drain->round_began = now;
		bool awaited_extra_round = drain->extra_round;
		if (now >= drain->extra_round)
			drain->extra_round = 0;
		uint64_t deadline = drain->deadline;
		bool open = deadline && !drain->end;
		bool ends = open && (now >= deadline || (drain->polled.items[1].revents &&
							 drain->ender->should_end(drain->ender)));
		if (ends)
			end_window(drain, fg_min(now, deadline));
		drain_rings(drain);
		/* A first exec only sets the extra round, which does the rest and wakes the reader.
		 */
		if (open && !ends && drain->extra_round && !awaited_extra_round)
			continue;
		if (open)
			review(drain, ends);
		if (open && !ends) {
			fg_reviver_look(
				&drain->reviver, drain->streams,
				&(struct fg_revival){ drain, drain_dead_ring, note_absence });
		}
		fg_priority_review(&drain->priority, fg_queue_is_unread(drain->queue), now);
		fg_queue_publish(drain->queue, now - IN_FLIGHT, ends || drain->streams->unhurried);
	}
	fg_vec_each(stream, &drain->streams->all)
		fg_stream_enable(drain->streams, *stream, false);
	drain_rings(drain);
	/* One that filled while it was being drained shows no sign of it, so all are asked. */
	fg_vec_each(ring, &drain->streams->rings)
		ring->was_full = true;
	fg_rate_poll(&drain->controller, fg_clock_ns(CLOCK_MONOTONIC));
	/* A LOST record comes with the next write, and there will be none. */
	fg_vec_each(ring, &drain->streams->rings)
		if (ring->full_at_last_write &&
		    !(drain->streams->access->features & FG_HAS_LOST_COUNT))
			drain->ended_full = true;
	fg_queue_publish(drain->queue, UINT64_MAX, true);
	return NULL;
}

static void release(struct fg_drain *drain)
{
	fg_close_at(&drain->doorbell);
	fg_vec_deinit(&drain->polled);
	fg_reviver_deinit(&drain->reviver);
	free(fg_steal(drain->scratch));
}

/*
 * A ring holds about a millisecond of a burst, and an ordinary thread can wait longer than that for
 * a CPU. This thread only copies what other tasks have paid more to produce, so it cannot starve
 * them. Without privileges it goes on as it is.
 */
static void make_real_time(struct fg_drain *drain)
{
	pthread_setschedparam(drain->thread, SCHED_FIFO,
			      &(struct sched_param){ .sched_priority = 1 });
	drain->demoted_at = 0;
}

struct fg_error *fg_drain_start(struct fg_drain *drain)
{
	drain->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (drain->doorbell < 0)
		return fg_error_os(errno, "cannot make an eventfd");
	drain->controller.streams = drain->streams;
	drain->controller.queue = drain->queue;
	fg_reviver_init(&drain->reviver, drain->streams);
	drain->scratch = fg_alloc(1, LARGEST_RECORD);
	fg_vec_push(&drain->polled, (struct pollfd){ drain->doorbell, POLLIN });
	fg_vec_push(&drain->polled, (struct pollfd){ -1, POLLIN });
	drain->round_began = fg_clock_ns(CLOCK_MONOTONIC);
	int failure = pthread_create(&drain->thread, NULL, run, drain);
	if (failure) {
		release(drain);
		return fg_error_os(failure, "cannot start a thread");
	}
	drain->running = true;
	make_real_time(drain);
	return NULL;
}

/*
 * Behind a real-time task that never sleeps, a real-time thread does not run at all, not even to
 * die. The kernel keeps a twentieth of that CPU for ordinary ones.
 */
static void make_ordinary(struct fg_drain *drain)
{
	drain->demoted_at = fg_clock_ns(CLOCK_MONOTONIC);
	pthread_setschedparam(drain->thread, SCHED_OTHER, &(struct sched_param){ 0 });
}

void fg_drain_check(struct fg_drain *drain)
{
	uint64_t round_began = drain->round_began;
	bool stuck = fg_clock_ns(CLOCK_MONOTONIC) > round_began + STUCK;
	/* Once may only mean that the whole process was stopped. */
	if (stuck && drain->seemed_stuck && drain->running)
		make_ordinary(drain);
	else if (drain->running && drain->demoted_at &&
		 round_began > drain->demoted_at + DEMOTED_FOR)
		make_real_time(drain);
	drain->seemed_stuck = stuck;
}

void fg_drain_end_at(struct fg_drain *drain, uint64_t deadline)
{
	drain->deadline = deadline;
	eventfd_write(drain->doorbell, 1);
}

uint64_t fg_drain_horizon_before(uint64_t time)
{
	return (time + IN_FLIGHT) / UNHURRIED_ROUND * UNHURRIED_ROUND - IN_FLIGHT;
}

void fg_drain_stop(struct fg_drain *drain)
{
	if (!drain->running)
		return;
	make_ordinary(drain);
	drain->quit = true;
	eventfd_write(drain->doorbell, 1);
	pthread_join(drain->thread, NULL);
	fg_priority_raise(&drain->priority);
	drain->running = false;
	release(drain);
}
