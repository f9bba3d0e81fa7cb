#include "gauges.h"
#include <fgtrace/base/units.h>

/* Readings get 0.05% of a CPU. */
#define REST_FOR_EACH_NS 2000
#define SHORTEST_REST (900 * FG_MS)

static void pass_on(struct fg_sink *sink, struct fg_record record)
{
	struct fg_sink *output = fg_container_of(sink, struct fg_gauges, records)->output;
	output->put(output, record);
}

static void put(struct fg_sink *sink, struct fg_record record)
{
	struct fg_gauges *gauges = fg_container_of(sink, struct fg_gauges, sink);
	struct fg_sink *next = gauges->system ? fg_system_sink(gauges->system) : gauges->output;
	next->put(next, record);
}

static struct fg_error *flush(struct fg_sink *sink)
{
	struct fg_gauges *gauges = fg_container_of(sink, struct fg_gauges, sink);
	const struct fg_status *status = &gauges->profile->status;
	if (!gauges->system || status->finished || status->end >= gauges->next_reading) {
		if (!gauges->system)
			gauges->system =
				fg_system_create(gauges->host, gauges->profile, &gauges->records);
		uint64_t before = fg_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		FG_TRY(fg_sink_flush(fg_system_sink(gauges->system)));
		uint64_t cost = fg_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
		gauges->next_reading = status->end + fg_max(cost * REST_FOR_EACH_NS, SHORTEST_REST);
	}
	if (status->finished)
		fg_gauges_deinit(gauges);
	return fg_sink_flush(gauges->output);
}

void fg_gauges_init(struct fg_gauges *gauges, const struct fg_host *host,
		    struct fg_profile *profile, struct fg_sink *output)
{
	*gauges = (struct fg_gauges){ { put, flush }, { pass_on }, host, profile, output };
}

void fg_gauges_deinit(struct fg_gauges *gauges)
{
	fg_system_destroy(fg_steal(gauges->system));
}
