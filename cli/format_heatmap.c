#include "output_format.h"
#include <fgtrace/render/heatmap.h>

static void *start(struct fg_study *study, const struct fg_look *look)
{
	(void)look;
	return fg_heatmap_create(study->tally, &study->profile, &study->view);
}

static struct fg_error *write_map(const struct fg_writing *writing)
{
	return fg_heatmap_write(writing->out, writing->state, writing->graph);
}

static void stop(void *heatmap)
{
	fg_heatmap_destroy(heatmap);
}

const struct fg_output_format fg_heatmap_format = { "svg", ".svg", .start = start,
						    .write = write_map, .stop = stop };
