/*
 * A made-up host, with a tracefs and the sysfs of one kind of processor. It owns all its parts.
 */
#pragma once

#include "../core/rig.h"
#include <fgtrace/events/spec.h>

enum processor {
	NO_PMU,
	INTEL,
	HYBRID,
	AMD,
	ARM64,
};

struct host {
	char *directory;
	struct fg_tracefs *tracefs;
	struct fg_event_specs specs;
};

#define HOST(name, processor) FG_AUTO(host_deinit) struct host name = host_make(processor)

struct host host_make(enum processor processor);
void host_deinit(struct host *host);
/* Forgets the events parsed before. */
struct fg_error *host_parse(struct host *host, const char *text);

/* A record of the tracepoints disk:issue and disk:done. */
struct disk_record {
	uint64_t common;
	uint32_t dev, bytes;
	int32_t result;
	uint32_t flags, kind, path;
	char rwbs[8];
	uint64_t buffer;
	char text[8];
};
