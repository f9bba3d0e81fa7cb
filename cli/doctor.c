#include "cli.h"

/* PLACEHOLDER */
struct fg_error *fg_run_doctor(struct fg_invocation *invocation)
{
	(void)invocation;
	return fg_error_new(FG_ERROR_FAILURE, "not built");
}
