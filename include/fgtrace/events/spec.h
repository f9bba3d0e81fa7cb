/*
 * Events as the user asks for them with -e: a name, and terms between slashes.
 */
#pragma once

#include <fgtrace/events/catalogue.h>
#include <fgtrace/events/tracefs.h>

/* Owns its strings and its error. */
struct fg_event_spec {
	struct fg_event_type type;
	char *requested; /* as it was written */
	char *name;	 /* the type's, or what name= gave */
	bool renamed;
	uint64_t period, frequency; /* 0 unless a term gave them */
	/* Why this host cannot even look the event up, as when tracefs is closed to this user. */
	struct fg_error *unavailable;
};

struct fg_event_specs {
	struct fg_event_spec *items;
	size_t len, cap;
};

/* Adds the events of one -e argument. A name that does not exist is a usage error. */
struct fg_error *fg_event_specs_parse(struct fg_event_specs *specs, const char *text,
				      struct fg_tracefs *tracefs);
void fg_event_specs_deinit(struct fg_event_specs *specs);
