#include "output_format.h"
#include <fgtrace/profile/exports.h>

/* The other scheduler views show the same time again, so they are written only if named. */
static struct fg_words chosen_names(const struct fg_writing *writing)
{
	return (struct fg_words){ writing->names->items, writing->chosen };
}

static struct fg_export export_of(const struct fg_pipeline *pipeline, const struct fg_words *names)
{
	return (struct fg_export){ &pipeline->profile, &pipeline->view, pipeline->tally, names };
}

static struct fg_error *write_pprof(const struct fg_writing *writing)
{
	struct fg_words names = chosen_names(writing);
	struct fg_export export = export_of(writing->pipeline, &names);
	fg_pprof_write(writing->out, &export);
	return NULL;
}

static void *start_speedscope(struct fg_pipeline *pipeline, const struct fg_look *look)
{
	(void)look;
	return fg_speedscope_create(pipeline->tally);
}

static struct fg_error *write_speedscope(const struct fg_writing *writing)
{
	struct fg_words names = chosen_names(writing);
	struct fg_export export = export_of(writing->pipeline, &names);
	fg_speedscope_write(writing->state, writing->out, &export);
	return NULL;
}

static void stop_speedscope(void *state)
{
	fg_speedscope_destroy(state);
}

const struct fg_output_format fg_pprof_format = { "pprof", ".pb.gz", .binary = true, .whole = true,
						  .write = write_pprof };
const struct fg_output_format fg_speedscope_format = {
	"speedscope",
	".speedscope.json",
	.whole = true,
	.start = start_speedscope,
	.write = write_speedscope,
	.stop = stop_speedscope,
};
