/*
 * The parts of the kernel's perf interface that are newer than some build hosts' headers.
 */
#pragma once

#include <linux/perf_event.h>

/* PERF_FORMAT_LOST, from Linux 6.0. */
#define FG_FORMAT_LOST (1U << 4)
/* The high half of a hardware event's config picks the PMU of one core type. */
#define FG_PMU_TYPE_SHIFT 32
