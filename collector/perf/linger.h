/*
 * Lets fgtrace exit at once after many tracepoints. The kernel takes tens of milliseconds to let go
 * of each, one at a time, and whoever closes the last descriptor waits for that.
 */
#pragma once

#include "evlist.h"

/*
 * If the wait would be long, starts a process that holds the tracepoints' descriptors and nothing
 * else. It ends when the returned descriptor is closed. Otherwise returns -1.
 */
int fg_linger_start(const struct fg_evlist *evlist);
