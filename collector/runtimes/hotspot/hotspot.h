/*
 * The JVM, whose compiled methods keep frame pointers only if they are told to.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether its command line or environment tells them. Reading those may wait on the process. */
bool fg_hotspot_keeps_frame_pointers(const char *proc, uint32_t pid);
