/*
 * What another tool's profile may say about its samples, and a view may ask for.
 */
#pragma once

#include <fgtrace/profile/input.h>

enum fg_fact {
	FG_FACT_PID = 1 << 0,
	FG_FACT_TID = 1 << 1,
	FG_FACT_CPU = 1 << 2,
	FG_FACT_CGROUP = 1 << 3,
};

/* Refuses a view that needs more than these facts. `remedy` says how to get ids, or is NULL. */
struct fg_error *fg_check_facts(const struct fg_reading *reading, unsigned facts,
				const char *remedy);
/* The error for a view that needs to know a sample's "thread", "CPU" or the like. */
struct fg_error *fg_lacks_fact(const char *what, const char *remedy);
/* Adds a thread, and notes which of its ids are known. */
uint32_t fg_add_told_thread(struct fg_profile *profile, struct fg_thread thread, unsigned *facts);
