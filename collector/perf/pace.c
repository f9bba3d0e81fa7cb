#include "pace.h"

/* What a call is reckoned to pay for its trap; virtual machines are at the dear end. */
#define PROBED_CALL_NS 4000.0

static bool traces_scheduler(const struct fg_stream *stream)
{
	return stream->role == FG_ROLE_SWITCH || stream->role == FG_ROLE_WAKING ||
	       stream->role == FG_ROLE_SWITCH_RECORDS;
}

static void pause_scheduler(struct fg_shedder *shedder, struct fg_streams *streams, bool pause)
{
	if (pause == shedder->paused)
		return;
	fg_vec_each(stream, &streams->all) {
		if (!traces_scheduler(*stream))
			continue;
		fg_stream_enable(streams, *stream, !pause);
		shedder->paused = pause;
	}
}

static uint64_t calls_of(const struct fg_stream *stream)
{
	if (stream->feeder)
		return stream->feeder->calls(stream->feeder);
	uint64_t calls = 0;
	fg_vec_each(lane, &stream->lanes)
		for (size_t i = 0; i < lane->gear_count; i++)
			calls += lane->gears[i].reading.count;
	return calls;
}

/* The callers' time is not fgtrace's own, so each probe has an allowance like it. */
static bool costs_too_much(struct fg_stream *stream, double share, uint64_t elapsed)
{
	uint64_t calls = calls_of(stream);
	stream->debt += (double)fg_sub_capped(calls, stream->charged_calls) * PROBED_CALL_NS -
			share * (double)elapsed;
	stream->debt = stream->debt < 0 ? 0 : stream->debt;
	stream->charged_calls = calls;
	return stream->debt > share * FG_BURST;
}

/* Disabling the event would leave the breakpoint in place. */
static void remove_probe(struct fg_rate_controller *controller, uint32_t event, uint64_t now)
{
	struct fg_streams *streams = controller->streams;
	fg_vec_each(stream, &streams->all)
		if (fg_stream_is_uprobe(*stream) && (*stream)->event == event)
			fg_stream_enable(streams, *stream, false);
	fg_rate_poll(controller, fg_clock_ns(CLOCK_MONOTONIC));
	fg_vec_each(stream, &streams->all)
		if (fg_stream_is_uprobe(*stream) && (*stream)->event == event)
			fg_stream_close(*stream, now);
}

bool fg_shed_review(struct fg_shedder *shedder, struct fg_rate_controller *controller, uint64_t now)
{
	const struct fg_governor *governor = &controller->governor;
	uint64_t elapsed = shedder->reviewed_at ? now - shedder->reviewed_at : 0;
	shedder->reviewed_at = now;
	bool was_paused = shedder->paused;
	shedder->paused_ns += was_paused ? elapsed : 0;
	pause_scheduler(shedder, controller->streams, governor->in_debt);
	fg_vec_each(each, &controller->streams->all) {
		struct fg_stream *stream = *each;
		if (governor->share > 0 && fg_stream_is_uprobe(stream) && !stream->closed_at &&
		    costs_too_much(stream, governor->share, elapsed))
			remove_probe(controller, stream->event, now);
	}
	return was_paused;
}
