/*
 * Whether a BPF program may read a process's memory on this kernel.
 *
 * On Linux 5.19 to 6.1.35, 6.2, and 6.3 to 6.3.9, such a read checks its destination under a lock
 * that the code it has interrupted may hold, and the host freezes. That cannot be found by trying,
 * so this alone goes by the version.
 */
#pragma once

#include <stdbool.h>

bool fg_bpf_may_read_user(const char *proc);
