#include <fgtrace/profile/sink.h>

const char *fg_state_name(enum fg_state state)
{
	static const char *const names[FG_STATE_COUNT] = {
		[FG_STATE_RUNNING] = "running",	  [FG_STATE_RUNNABLE] = "runnable",
		[FG_STATE_SLEEPING] = "sleeping", [FG_STATE_UNINTERRUPTIBLE] = "uninterruptible",
		[FG_STATE_STOPPED] = "stopped",	  [FG_STATE_UNKNOWN] = "unknown",
	};
	return names[state];
}

void fg_wait_add_unknown_preemptor(struct fg_wait *wait)
{
	uint64_t rest = wait->end - wait->wake;
	uint32_t place = wait->preemptor_count;
	for (uint32_t i = 0; i < wait->preemptor_count; i++) {
		if (wait->preemptors[i].task)
			rest = fg_sub_capped(rest, wait->preemptors[i].ns);
		else
			place = i;
	}
	/* Each share may have lost a nanosecond to rounding. */
	if (rest <= wait->preemptor_count || place == FG_MOST_PREEMPTORS)
		return;
	wait->preemptor_count += place == wait->preemptor_count;
	wait->preemptors[place] = (struct fg_preemptor){ .ns = rest };
}

unsigned fg_wait_bucket(uint64_t ns)
{
	if (ns < 256)
		return 0;
	unsigned top = 63 - (unsigned)__builtin_clzll(ns);
	return (unsigned)fg_min((top - 8) * UINT64_C(4) + (ns >> (top - 2) & 3),
				FG_WAIT_BUCKETS - 1);
}

uint64_t fg_wait_bucket_ns(unsigned bucket)
{
	return (uint64_t)(9 + bucket % 4 * 2) << (5 + bucket / 4);
}

static void tee_put(struct fg_sink *sink, struct fg_record record)
{
	fg_vec_each(output, &fg_container_of(sink, struct fg_tee, sink)->outputs)
		(*output)->put(*output, record);
}

static struct fg_error *tee_flush(struct fg_sink *sink)
{
	struct fg_error *error = NULL;
	fg_vec_each(output, &fg_container_of(sink, struct fg_tee, sink)->outputs)
		error = fg_error_first(error, fg_sink_flush(*output));
	return error;
}

void fg_tee_init(struct fg_tee *tee)
{
	*tee = (struct fg_tee){ .sink = { tee_put, tee_flush } };
}

void fg_tee_add(struct fg_tee *tee, struct fg_sink *output)
{
	fg_vec_push(&tee->outputs, output);
}

void fg_tee_deinit(struct fg_tee *tee)
{
	fg_vec_deinit(&tee->outputs);
}
