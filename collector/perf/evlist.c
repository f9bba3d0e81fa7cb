#include "evlist.h"
#include "attr.h"
#include "linger.h"
#include <errno.h>
#include <fgtrace/base/privilege.h>
#include <fgtrace/base/units.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define SMALLEST_RING ((size_t)128 << 10)

static int control(const struct fg_streams *streams, int fd, unsigned long request,
		   unsigned long argument)
{
	const struct fg_host *host = streams->access->host;
	return host->control(host, fd, request, argument) == 0 ? 0 : errno;
}

static bool read_one(const struct fg_streams *streams, const struct fg_gear *gear, int fd,
		     struct fg_counters *reading)
{
	const struct fg_host *host = streams->access->host;
	uint64_t words[5];
	ssize_t size = host->read(host, fd, words, sizeof(words));
	struct fg_cursor cursor = fg_cursor_over(words, size < 0 ? 0 : (size_t)size);
	fg_perf_decode_reading(&cursor, gear->attr.read_format, reading);
	return !cursor.overrun;
}

static int attach(struct fg_streams *streams, struct fg_gear *gear, int fd)
{
	struct fg_stream *stream = gear->lane->stream;
	struct fg_cpu_ring *ring = gear->lane->ring;
	if (ring->owner) {
		int failure =
			control(streams, fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fd);
		if (failure)
			return failure;
	} else {
		int failure = fg_ring_map(&ring->ring, streams->access->host, fd, ring->ring.size);
		if (failure)
			return failure;
		ring->fd = fd;
		ring->owner = gear;
	}
	/* PERF_EVENT_IOC_ID would need Linux 3.12. */
	struct fg_counters reading;
	if (!read_one(streams, gear, fd, &reading))
		return EIO;
	fg_map_put_pointer(&streams->gear_of_id, reading.id, gear);
	if (stream->filter &&
	    control(streams, fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)stream->filter))
		fg_access_say(streams->access, "%s: the kernel refused its filter", stream->name);
	if (stream->required_filter &&
	    control(streams, fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)stream->required_filter))
		return FG_FILTER_REFUSED;
	if (stream->program &&
	    control(streams, fd, PERF_EVENT_IOC_SET_BPF, (unsigned long)stream->program))
		fg_access_say(streams->access, "%s: the kernel refused its BPF filter",
			      stream->name);
	return 0;
}

static void close_gear(struct fg_gear *gear)
{
	fg_vec_each(fd, &gear->fds)
		close(*fd);
	fg_vec_deinit(&gear->fds);
}

static int open_descriptors(struct fg_streams *streams, struct fg_gear *gear)
{
	const struct fg_lane *lane = gear->lane;
	bool per_task = lane->stream->per_task;
	for (size_t i = 0; i < (per_task ? streams->targets.len : 1); i++) {
		pid_t pid = per_task ? (pid_t)streams->targets.items[i] : -1;
		int fd = fg_access_open(streams->access, &gear->attr, pid, lane->ring->cpu);
		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return errno;
		fg_vec_push(&gear->fds, fd);
		int failure = attach(streams, gear, fd);
		if (failure)
			return failure;
	}
	return gear->fds.len ? 0 : ESRCH;
}

static int add_gear(struct fg_streams *streams, struct fg_lane *lane, uint64_t period,
		    uint32_t copy)
{
	if (lane->gear_count == FG_MOST_GEARS)
		return ENOSPC;
	struct fg_gear *gear = &lane->gears[lane->gear_count];
	*gear = (struct fg_gear){ lane, lane->attr };
	fg_attr_set_copy(&gear->attr, copy);
	gear->slowdown = lane->slowdown;
	gear->timer = lane->timers.current;
	if (fg_stream_has_timers(lane->stream)) {
		gear->attr.freq = 0;
		gear->attr.sample_period = lane->timers.periods[gear->timer] * gear->slowdown;
	} else if (gear->attr.freq) {
		gear->attr.sample_freq /= gear->slowdown;
	}
	if (lane->stream->pacing == FG_PACE_FIXED || lane->stream->pacing == FG_PACE_ADAPTIVE)
		gear->attr.wakeup_events = (uint32_t)fg_max(fg_samples_in_round(lane, copy), 1);
	gear->attr.exclude_callchain_kernel |= lane->user_frames_only;
	if (lane->stream->pacing == FG_PACE_ADAPTIVE && !lane->stream->feeder)
		gear->attr.sample_period = period;
	if (lane->gear_count)
		gear->attr.enable_on_exec = 0;
	int failure = open_descriptors(streams, gear);
	if (failure) {
		close_gear(gear);
		return failure;
	}
	/* Later gears start from what the kernel has been seen to accept. */
	if (!lane->gear_count++)
		lane->attr = gear->attr;
	return 0;
}

/* A descriptor opened later would miss the children that have been forked by then. */
static void add_spare_gears(struct fg_streams *streams, struct fg_lane *lane)
{
	const struct fg_stream *stream = lane->stream;
	if (stream->pacing == FG_PACE_ADAPTIVE) {
		add_gear(streams, lane, 53, stream->copy);
		add_gear(streams, lane, 997, stream->copy);
	} else if (stream->pacing == FG_PACE_FIXED && stream->copy && !stream->fixed_copy) {
		add_gear(streams, lane, stream->period, 0);
	}
}

static void feed(const struct fg_lane *lane)
{
	struct fg_feeder *feeder = lane->stream->feeder;
	if (feeder)
		feeder->connect(feeder, lane->ring->cpu, lane->gear->fds.items[0]);
}

/* Reading such a sample could fault on several of the ring's pages, and each fault make another. */
static bool samples_own_faults(const struct fg_stream *stream)
{
	uint64_t config = stream->attr.config;
	return stream->attr.type == PERF_TYPE_SOFTWARE && !stream->program && !stream->per_task &&
	       (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN);
}

static int add_lane(struct fg_streams *streams, struct fg_stream *stream, struct fg_cpu_ring *ring)
{
	struct fg_lane *lane = fg_vec_at(&stream->lanes, stream->lanes.len);
	*lane = (struct fg_lane){ stream, ring, streams->lane_count, stream->attr };
	lane->period = lane->old_period = lane->least_period = stream->period;
	lane->affordable_copy = stream->copy;
	lane->slowdown = 1;
	lane->gear = &lane->gears[0];
	if (fg_stream_has_timers(stream))
		fg_timers_init(&lane->timers, stream->attr.sample_freq, stream->most_frequency,
			       fg_clock_ns(CLOCK_REALTIME));
	int failure = add_gear(streams, lane, stream->period, stream->copy);
	if (failure) {
		stream->lanes.len--;
		return failure;
	}
	streams->lane_count++;
	if (samples_own_faults(stream))
		fg_ring_prefault(&ring->ring);
	if (stream->per_task && !streams->no_spare_gears)
		add_spare_gears(streams, lane);
	feed(lane);
	return 0;
}

void fg_stream_close(struct fg_stream *stream, uint64_t time)
{
	stream->pacing = FG_PACE_NONE;
	stream->closed_at = time;
	if (stream->feeder && stream->feeder->detach)
		stream->feeder->detach(stream->feeder);
	fg_vec_each(lane, &stream->lanes)
		for (size_t i = 0; i < lane->gear_count; i++)
			close_gear(&lane->gears[i]);
}

static void destroy_stream(struct fg_stream *stream)
{
	fg_stream_close(stream, 0);
	fg_vec_deinit(&stream->lanes);
	free(stream);
}

/* One core type of a hybrid CPU may lack an event that another has. */
static bool core_type_lacks(const struct fg_streams *streams, const struct fg_cpu_ring *ring,
			    int failure)
{
	return streams->access->hybrid && ring->owner &&
	       (failure == ENOENT || failure == EOPNOTSUPP || failure == EINVAL);
}

int fg_streams_add(struct fg_streams *streams, const struct fg_stream *wanted,
		   const struct fg_ids *cpus)
{
	struct fg_stream *stream = fg_memdup(wanted, sizeof(*wanted));
	stream->payer = stream->payer ?: stream;
	stream->per_task |= !streams->access->system_wide;
	stream->attr.inherit = stream->per_task;
	stream->attr.enable_on_exec = stream->per_task && streams->enable_on_exec;
	/* The kernel gives no counts in the samples of inherited events. */
	if (stream->per_task)
		stream->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
	stream->smallest_copy = stream->copy;
	fg_attr_set_copy(&stream->attr, stream->copy);
	if (streams->access->verbose)
		fg_attr_print(streams->access->verbose, stream->name, &stream->attr);

	/* Gears point to their lanes, which therefore must not move. */
	fg_vec_reserve(&stream->lanes, streams->rings.cap);
	int failure = ENODEV;
	fg_vec_each(ring, &streams->rings) {
		if (cpus && cpus->len && !fg_ids_contain(cpus, ring->cpu))
			continue;
		failure = add_lane(streams, stream, ring);
		if (failure && !core_type_lacks(streams, ring, failure)) {
			destroy_stream(stream);
			return failure;
		}
	}
	if (!stream->lanes.len) {
		destroy_stream(stream);
		return failure;
	}
	fg_vec_push(&streams->all, stream);
	return 0;
}

void fg_streams_truncate(struct fg_streams *streams, size_t count)
{
	while (streams->all.len > count)
		destroy_stream(streams->all.items[--streams->all.len]);
}

static void unmap_rings(struct fg_streams *streams)
{
	fg_vec_each(ring, &streams->rings) {
		fg_ring_unmap(&ring->ring);
		if (ring->owns_fd)
			close(ring->fd);
	}
	streams->rings.len = 0;
}

struct fg_error *fg_streams_open_rings(struct fg_streams *streams, size_t ring_size)
{
	struct fg_stream tasks = { "task records", FG_ROLE_TASKS };
	tasks.attr = fg_attr_tasks(streams->access->features);
	tasks.attr.watermark = 1;
	/* Lanes point to their rings, which must not move when a CPU comes online. */
	fg_vec_reserve(&streams->rings,
		       fg_max(streams->access->cpus.len, (uint64_t)get_nprocs_conf()));
	for (;; ring_size /= 2) {
		fg_vec_each(cpu, &streams->access->cpus)
			fg_vec_push(&streams->rings,
				    (struct fg_cpu_ring){ .ring.size = ring_size, .cpu = *cpu });
		tasks.attr.wakeup_watermark = (uint32_t)(ring_size / 2);
		int failure = fg_streams_add(streams, &tasks, NULL);
		if (!failure)
			return NULL;
		unmap_rings(streams);
		if (failure != EPERM && failure != ENOMEM)
			return fg_access_explain_failure(streams->access, failure);
		if (ring_size <= SMALLEST_RING)
			return fg_error_advise(
				fg_error_os(failure, "cannot lock memory for the kernel's rings"),
				"%s, or raise the limit: %ssysctl kernel.perf_event_mlock_kb=8196",
				fg_user_or_root("run fgtrace with sudo",
						"give fgtrace CAP_IPC_LOCK"),
				fg_sudo());
		fg_access_say(streams->access, "rings of %zu KiB are refused; halving them",
			      ring_size >> 10);
	}
}

void fg_streams_deinit(struct fg_streams *streams)
{
	int lingerer = fg_linger_start(streams);
	fg_streams_truncate(streams, 0);
	fg_close_at(&lingerer);
	unmap_rings(streams);
	fg_vec_deinit(&streams->all);
	fg_vec_deinit(&streams->rings);
	fg_vec_deinit(&streams->targets);
	fg_map_deinit(&streams->gear_of_id);
}

static void enable_gear(const struct fg_streams *streams, struct fg_gear *gear, bool on)
{
	if (on && !gear->first_enabled_at)
		gear->first_enabled_at = fg_clock_ns(CLOCK_MONOTONIC);
	fg_vec_each(fd, &gear->fds)
		control(streams, *fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void fg_stream_enable(const struct fg_streams *streams, struct fg_stream *stream, bool on)
{
	if (on && stream->attr.enable_on_exec)
		return;
	fg_vec_each(lane, &stream->lanes)
		enable_gear(streams, lane->gear, on);
}

/* The ring lives on in the dead event that mapped it, and the new ones write to that. */
static int reopen_gear(struct fg_streams *streams, struct fg_gear *gear)
{
	const struct fg_lane *lane = gear->lane;
	struct perf_event_attr attr = gear->attr;
	if (lane->stream->pacing == FG_PACE_ADAPTIVE && !lane->stream->feeder)
		attr.sample_period = lane->period;
	FG_AUTO_CLOSE int fd = fg_access_open(streams->access, &attr, -1, lane->ring->cpu);
	if (fd < 0)
		return errno;
	int failure = attach(streams, gear, fd);
	if (failure)
		return failure;
	fg_gear_read(streams, gear);
	gear->carried = gear->reading;
	int old = gear->fds.items[0];
	gear->fds.items[0] = fd;
	lane->ring->owns_fd |= old == lane->ring->fd;
	fd = old == lane->ring->fd ? -1 : old;
	return 0;
}

static int reopen_lane(struct fg_streams *streams, struct fg_lane *lane)
{
	for (size_t i = 0; i < lane->gear_count; i++) {
		int failure = reopen_gear(streams, &lane->gears[i]);
		if (failure)
			return failure;
	}
	enable_gear(streams, lane->gear, true);
	feed(lane);
	return 0;
}

int fg_streams_reopen(struct fg_streams *streams, struct fg_cpu_ring *ring)
{
	int failure = 0;
	fg_vec_each(stream, &streams->all)
		fg_vec_each(lane, &(*stream)->lanes)
			if (!failure && lane->ring == ring && !(*stream)->per_task)
				failure = reopen_lane(streams, lane);
	return failure;
}

int fg_streams_add_cpu(struct fg_streams *streams, uint32_t cpu)
{
	if (streams->rings.len == streams->rings.cap)
		return ENOSPC;
	struct fg_cpu_ring *ring = &streams->rings.items[streams->rings.len];
	*ring = (struct fg_cpu_ring){ .ring.size = fg_streams_ring_size(streams), .cpu = cpu };
	int first_failure = 0;
	fg_vec_each(each, &streams->all) {
		struct fg_stream *stream = *each;
		if (stream->on_listed_cpus || stream->closed_at)
			continue;
		/* An event opened on a task now would miss the children that it has by now. */
		int failure = stream->per_task ? ECHILD : add_lane(streams, stream, ring);
		if (!ring->owner)
			return failure;
		if (!failure)
			enable_gear(streams, fg_vec_last(&stream->lanes)->gear, true);
		else if (!first_failure && !core_type_lacks(streams, ring, failure))
			first_failure = failure;
	}
	streams->rings.len++;
	return first_failure;
}

/* Gears that cannot change come in order of falling cost: take the first that is cheap enough. */
static struct fg_gear *nearest_gear(struct fg_lane *lane, uint64_t period, uint32_t copy)
{
	bool by_period = lane->stream->pacing == FG_PACE_ADAPTIVE;
	struct fg_gear *gear = lane->gears;
	while (gear + 1 < lane->gears + lane->gear_count &&
	       (by_period ? gear->attr.sample_period * 2 <= period
			  : gear->attr.sample_stack_user > copy))
		gear++;
	return gear;
}

static struct fg_gear *exact_gear(struct fg_streams *streams, struct fg_lane *lane, uint32_t copy)
{
	for (size_t i = 0; i < lane->gear_count; i++)
		if (fg_gear_fits(&lane->gears[i], copy))
			return &lane->gears[i];
	return add_gear(streams, lane, lane->period, copy) ? lane->gear
							   : &lane->gears[lane->gear_count - 1];
}

static int set_period(const struct fg_streams *streams, const struct fg_gear *gear, uint64_t period)
{
	return control(streams, gear->fds.items[0], PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
}

/*
 * Events between a stop and a start are neither sampled nor counted. A thread that makes them on
 * the lane's own CPU keeps the tasks there from causing any.
 */
static bool stops_on_own_cpu(const struct fg_lane *lane)
{
	return lane->stream->wants_all && lane->period == 1;
}

/* A `period` of 0 sets none. */
static void change_gear(const struct fg_streams *streams, const struct fg_lane *lane,
			struct fg_gear *old, uint64_t period)
{
	cpu_set_t usual;
	cpu_set_t there;
	CPU_ZERO(&there);
	CPU_SET(lane->ring->cpu, &there);
	bool moved = stops_on_own_cpu(lane) && sched_getaffinity(0, sizeof(usual), &usual) == 0 &&
		     sched_setaffinity(0, sizeof(there), &there) == 0;
	enable_gear(streams, old, false);
	if (period)
		set_period(streams, lane->gear, period);
	enable_gear(streams, lane->gear, true);
	if (moved)
		sched_setaffinity(0, sizeof(usual), &usual);
}

/*
 * A running event that leaves a period of 1 overflows twice at once, for which the kernel throttles
 * it; from Linux 6.16 it is then not even counted. So it is restarted with its new period. Setting
 * that once more makes its next event a sample. A restart from another CPU would miss events with
 * no notice, so other lanes take the throttle, which has one.
 */
static int change_period(const struct fg_streams *streams, const struct fg_lane *lane,
			 struct fg_gear *old, uint64_t period)
{
	if (stops_on_own_cpu(lane) && lane->gear == old && period > 1)
		change_gear(streams, lane, old, period);
	return set_period(streams, lane->gear, period);
}

void fg_lane_shift(struct fg_streams *streams, struct fg_lane *lane, uint64_t period, uint32_t copy)
{
	const struct fg_stream *stream = lane->stream;
	struct fg_gear *old = lane->gear;
	lane->gear = stream->per_task ? nearest_gear(lane, period, copy)
				      : exact_gear(streams, lane, copy);
	bool adapts = stream->pacing == FG_PACE_ADAPTIVE || stream->slowed;
	if (adapts && stream->per_task)
		period = lane->gear->attr.sample_period;
	else if (adapts && stream->feeder)
		stream->feeder->set_period(stream->feeder, lane->ring->cpu, period);
	else if (!adapts || change_period(streams, lane, old, period))
		period = lane->period;

	/* Two gears of an event must never both sample it; a feeder writes to one only. */
	if (lane->gear != old && stream->feeder) {
		enable_gear(streams, lane->gear, true);
		feed(lane);
	} else if (lane->gear != old) {
		change_gear(streams, lane, old, 0);
	}
	lane->old_period = lane->period;
	lane->period = period;
	lane->changed_at = fg_ring_written(&lane->ring->ring);
}

void fg_gear_read(const struct fg_streams *streams, struct fg_gear *gear)
{
	if (gear->lane->stream->closed_at)
		return;
	struct fg_counters sum = gear->carried;
	fg_vec_each(fd, &gear->fds) {
		struct fg_counters one;
		if (!read_one(streams, gear, *fd, &one))
			return;
		sum.count += one.count;
		sum.enabled += one.enabled;
		sum.running += one.running;
		sum.lost += one.lost;
	}
	struct fg_feeder *feeder = gear->lane->stream->feeder;
	if (feeder && feeder->count)
		sum.count = feeder->count(feeder, gear->lane->ring->cpu);
	gear->reading = sum;
}

uint64_t fg_gear_lost(const struct fg_gear *gear)
{
	return gear->reading.lost + gear->lost_by_record + gear->dropped;
}
