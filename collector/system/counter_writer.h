/*
 * Turns what is read from the host into counter records. It borrows the host, profile and sink.
 */
#pragma once

#include <fgtrace/collector/host.h>
#include <fgtrace/profile/sink.h>

struct fg_last_total {
	uint64_t value, time;
	bool told;
};

/* Set the first three, and zero the rest. */
struct fg_counter_writer {
	const struct fg_host *host;
	struct fg_profile *profile;
	struct fg_sink *sink;
	uint64_t before, now; /* when the last round of readings began, and this one */
	struct fg_map rows;   /* kind and subject to a place in `totals`, plus 1 */
	FG_VEC(struct fg_last_total) totals;
};

void fg_counter_writer_deinit(struct fg_counter_writer *writer);
void fg_write_counter(struct fg_counter_writer *writer, struct fg_counter counter);
/* For a count since boot. Records what it has grown by since it was last given, and returns that.
 */
uint64_t fg_write_total(struct fg_counter_writer *writer, enum fg_counter_kind kind,
			const char *subject, uint64_t total);
void fg_write_level(struct fg_counter_writer *writer, enum fg_counter_kind kind, uint32_t task,
		    const char *subject, uint64_t value);
