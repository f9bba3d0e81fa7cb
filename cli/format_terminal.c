#include "output_format.h"
#include <fgtrace/render/terminal.h>
#include <locale.h>

static struct fg_error *write_still(const struct fg_writing *writing)
{
	struct fg_terminal_style style = { .colour = fg_may_use_bold(fileno(writing->out)) };
	setlocale(LC_CTYPE, "");
	fg_terminal_print(writing->out, writing->graph, style);
	return NULL;
}

const struct fg_output_format fg_terminal_format = { "svg", ".svg", .write = write_still };
