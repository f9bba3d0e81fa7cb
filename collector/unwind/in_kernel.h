/*
 * The collector's side of the walk in BPF (see bpf/walk.bpf.h): it teaches the kernel's table the
 * rules that it meets, and turns the kernel's walks into frames.
 *
 * A rule in that table may be out of date, as after a library is replaced by another at the same
 * address. So a walk is believed only if the collector's own rules, for the same addresses as of
 * the sample's time, have the same hash as those that the kernel used.
 */
#pragma once

#include "../bpf/rules.h"
#include "../records/decode.h"
#include "walk.h"

/* A walk as a sample's raw data has it. It borrows the sample. */
struct fg_kernel_walk {
	struct fg_bpf_walk head;
	const uint8_t *frames; /* 8 bytes each, not aligned; the copy follows them */
};

/* False if the sample's program has tried none. */
bool fg_kernel_walk_read(const struct fg_perf_sample *sample, struct fg_kernel_walk *result);
/* Adds the kernel's frames, and those of its copy. */
enum fg_ending fg_walk_after_kernel(struct fg_walk *walk, const struct fg_kernel_walk *walked);
/* Puts a site's rule into walk->kernel_rules. */
void fg_teach_kernel(const struct fg_walk *walk, const struct fg_site *site);
