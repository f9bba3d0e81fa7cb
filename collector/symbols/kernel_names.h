/*
 * Locations in the kernel, its modules and its BPF programs. It borrows the profile and the paths.
 */
#pragma once

#include "live_kernel.h"
#include "recorded_kernel.h"
#include <fgtrace/profile/profile.h>

struct fg_kernel_code {
	struct fg_span span;
	char *name; /* NULL once it is unloaded */
};

/* Set the first three members, and zero the rest. */
struct fg_kernel_names {
	struct fg_profile *profile;
	const char *sys;
	struct fg_live_kernel live;
	struct fg_recorded_host
		*recorded; /* if it is set, the running kernel is not the one to ask */
	struct fg_recorded_kernel recorded_table;
	/* By address: what holds for good, and what holds until the running kernel is next looked
	 * at. */
	struct fg_map locations, passing;
	struct fg_map binaries; /* by the text of their paths, and their places */
	/* What another tool's recording says has come or gone, oldest first. */
	FG_VEC(struct fg_kernel_code) code;
	struct fg_strings unplaced; /* functions that are known by name alone */
};

void fg_kernel_names_deinit(struct fg_kernel_names *kernel);
/* As their namesakes in symbols.h. */
uint32_t fg_kernel_names_locate(struct fg_kernel_names *kernel, uint64_t address, uint64_t time);
uint32_t fg_kernel_names_locate_name(struct fg_kernel_names *kernel, const char *function,
				     uint64_t offset, uint64_t time);
void fg_kernel_names_code(struct fg_kernel_names *kernel, struct fg_span span, const char *name);
/* Forgets the rows of the profile. */
void fg_kernel_names_renew(struct fg_kernel_names *kernel);
