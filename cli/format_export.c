#include "output_format.h"

/* PLACEHOLDER */
static struct fg_error *unbuilt(const struct fg_writing *writing)
{
	(void)writing;
	return fg_error_new(FG_ERROR_FAILURE, "not built");
}

const struct fg_output_format fg_pprof_format = { "pprof", ".pb.gz", true, true, .write = unbuilt };
const struct fg_output_format fg_speedscope_format = { "speedscope", ".speedscope.json",
						       .whole = true, .write = unbuilt };
