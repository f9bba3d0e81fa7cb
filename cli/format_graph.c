#include "output_format.h"
#include <fgtrace/profile/formats.h>
#include <fgtrace/render/svg.h>

static struct fg_error *write_svg(const struct fg_writing *writing)
{
	fg_svg_write(writing->out, writing->graph);
	return NULL;
}

static struct fg_error *write_folded(const struct fg_writing *writing)
{
	fg_folded_write(writing->out, writing->graph);
	return NULL;
}

const struct fg_output_format fg_svg_format = { "svg", ".svg", .write = write_svg };
const struct fg_output_format fg_folded_format = { "folded", ".folded", .write = write_folded };
