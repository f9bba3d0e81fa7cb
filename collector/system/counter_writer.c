#include "counter_writer.h"

void fg_counter_writer_deinit(struct fg_counter_writer *writer)
{
	fg_map_deinit(&writer->rows);
	fg_vec_deinit(&writer->totals);
}

void fg_write_counter(struct fg_counter_writer *writer, struct fg_counter counter)
{
	const struct fg_status *status = &writer->profile->status;
	if (fg_counter_clip(&counter, writer->profile->header.start,
			    status->finished ? status->end : UINT64_MAX))
		fg_sink_counter(writer->sink, &counter);
}

uint64_t fg_write_total(struct fg_counter_writer *writer, enum fg_counter_kind kind,
			const char *subject, uint64_t total)
{
	uint32_t text = fg_profile_intern(writer->profile, subject);
	uint64_t row = fg_map_get(&writer->rows, fg_pair(kind, text));
	if (!row) {
		fg_vec_push(&writer->totals, (struct fg_last_total){ total, writer->now });
		fg_map_put(&writer->rows, fg_pair(kind, text), writer->totals.len);
		return 0;
	}
	struct fg_last_total *last = &writer->totals.items[row - 1];
	/* Counts start again when a device or a cgroup does, and iowait steps back by itself. */
	uint64_t growth = fg_sub_capped(total, last->value);
	/* One zero says that the host has this counter. */
	if (growth || !last->told)
		fg_write_counter(writer, (struct fg_counter){ last->time, writer->now, growth, kind,
							      0, text });
	*last = (struct fg_last_total){ total, writer->now, true };
	return growth;
}

void fg_write_level(struct fg_counter_writer *writer, enum fg_counter_kind kind, uint32_t task,
		    const char *subject, uint64_t value)
{
	fg_write_counter(writer,
			 (struct fg_counter){ writer->before, writer->now, value, kind, task,
					      fg_profile_intern(writer->profile, subject) });
}
