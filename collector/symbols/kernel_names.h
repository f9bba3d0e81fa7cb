/*
 * Locations in the kernel, its modules and its BPF programs. It borrows the profile and the paths.
 */
#pragma once

#include "past_kernel.h"
#include <fgtrace/profile/profile.h>

struct fg_kernel_code {
	struct fg_span span;
	char *name; /* NULL once it is unloaded */
};

/* Set the first three members, and zero the rest. */
struct fg_kernel_names {
	struct fg_profile *profile;
	const char *proc, *sys;
	struct fg_past *past; /* if it is set, the running kernel is not the one to ask */
	struct fg_past_table past_table;
	struct fg_map locations; /* by address */
	struct fg_map binaries;	 /* by the text of their paths */
	bool loaded, sized;
	int failure;
	uint64_t modules_stamp;
	struct fg_kallsyms table;
	struct fg_map program_sizes; /* by address */
	FG_VEC(struct fg_kernel_code)
	code;			    /* what has come or gone while recording, oldest first */
	struct fg_strings unplaced; /* functions that are known by name alone */
};

void fg_kernel_names_deinit(struct fg_kernel_names *kernel);
/* As their namesakes in symbols.h. */
uint32_t fg_kernel_names_locate(struct fg_kernel_names *kernel, uint64_t address);
uint32_t fg_kernel_names_locate_name(struct fg_kernel_names *kernel, const char *function,
				     uint64_t offset);
void fg_kernel_names_code(struct fg_kernel_names *kernel, struct fg_span span, const char *name);
void fg_kernel_names_refresh(struct fg_kernel_names *kernel);
