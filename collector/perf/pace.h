/*
 * Sheds the two costs that no lower rate reduces: the tracing of every context switch, and the trap
 * at every call of a probed function. It runs in the draining thread.
 */
#pragma once

#include "../pacing/policy.h"

/* A zeroed one is ready. */
struct fg_shedder {
	uint64_t reviewed_at;
	bool paused;		    /* the scheduler's tracepoints are off */
	_Atomic uint64_t paused_ns; /* for the notices */
};

/* Called after each round of draining. True if the tracepoints were off since the last call. */
bool fg_shed_review(struct fg_shedder *shedder, struct fg_rate_controller *controller,
		    uint64_t now);
