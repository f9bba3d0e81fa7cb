/*
 * What works on a host and in one of its processes, found by trying. Nothing is changed, and
 * nothing is left behind. The results own their texts, which are raw bytes.
 */
#pragma once

#include <fgtrace/base/error.h>
#include <fgtrace/base/vec.h>
#include <fgtrace/collector/host.h>

enum fg_health {
	FG_HEALTH_GOOD,
	FG_HEALTH_LIMITED,
	FG_HEALTH_MISSING,
	FG_HEALTH_UNKNOWN, /* it could not be tried */
};

struct fg_check {
	char *subject;
	enum fg_health health;
	char *found;
	char *cost, *remedy; /* either may be NULL; a remedy may have several lines */
};

struct fg_checks {
	struct fg_check *items;
	size_t len, cap;
};

/* Copies the texts. */
void fg_checks_add(struct fg_checks *checks, const char *subject, enum fg_health health,
		   const char *found, const char *cost, const char *remedy);
void fg_checks_deinit(struct fg_checks *checks);

void fg_examine_host(const struct fg_host *host, struct fg_checks *checks);

/* Of places spread evenly over a binary's code: how many could be judged, and how many have it. */
struct fg_coverage {
	unsigned judged, covered;
};

/* Good or missing if nearly all places agree; padding and hand-written assembly never do. */
enum fg_health fg_coverage_health(struct fg_coverage coverage);

struct fg_binary_facts {
	char *path;
	bool readable;
	struct fg_coverage frame_pointers, tables, names;
	const char *names_from; /* static: ".symtab", "debug file"...; NULL if from nowhere */
};

struct fg_process_facts {
	uint32_t pid;
	char *name;
	FG_VEC(struct fg_binary_facts) binaries; /* the executable first */
	struct fg_checks checks;		 /* its JIT map, and what its binaries lack */
};

/* A thread's id stands for its process. Deinit the facts whether or not this fails. */
struct fg_error *fg_examine_process(const struct fg_host *host, uint32_t pid,
				    struct fg_process_facts *facts);
void fg_process_facts_deinit(struct fg_process_facts *facts);
