#include "output_format.h"

/* PLACEHOLDER */
static struct fg_error *write_html(const struct fg_writing *writing)
{
	(void)writing;
	return NULL;
}

const struct fg_output_format fg_html_format = { "html", ".html", .whole = true,
						 .write = write_html };
