#include "meter.h"

void fg_meter_deinit(struct fg_meter *meter)
{
	fg_map_deinit(&meter->rows);
	fg_vec_deinit(&meter->totals);
}

void fg_meter_put(struct fg_meter *meter, struct fg_counter counter)
{
	const struct fg_status *status = &meter->profile->status;
	if (fg_counter_clip(&counter, meter->profile->header.start,
			    status->finished ? status->end : UINT64_MAX))
		fg_sink_counter(meter->sink, &counter);
}

uint64_t fg_meter_total(struct fg_meter *meter, enum fg_counter_kind kind, const char *subject,
			uint64_t total)
{
	uint32_t text = fg_profile_intern(meter->profile, subject);
	uint64_t row = fg_map_get(&meter->rows, fg_pair(kind, text));
	if (!row) {
		fg_vec_push(&meter->totals, (struct fg_last_total){ total, meter->now });
		fg_map_put(&meter->rows, fg_pair(kind, text), meter->totals.len);
		return 0;
	}
	struct fg_last_total *last = &meter->totals.items[row - 1];
	/* Counts start again when a device or a cgroup does, and iowait steps back by itself. */
	uint64_t growth = fg_sub_capped(total, last->value);
	/* One zero says that the host has this counter. */
	if (growth || !last->told)
		fg_meter_put(meter,
			     (struct fg_counter){ last->time, meter->now, growth, kind, 0, text });
	*last = (struct fg_last_total){ total, meter->now, true };
	return growth;
}

void fg_meter_level(struct fg_meter *meter, enum fg_counter_kind kind, uint32_t task,
		    const char *subject, uint64_t value)
{
	fg_meter_put(meter, (struct fg_counter){ meter->before, meter->now, value, kind, task,
						 fg_profile_intern(meter->profile, subject) });
}
