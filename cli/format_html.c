#include "output_format.h"
#include <errno.h>
#include <fgtrace/render/html.h>
#include <fgtrace/render/look.h>

static void *start_html(struct fg_pipeline *pipeline, const struct fg_look *look)
{
	(void)look;
	fg_pipeline_want_summary(pipeline);
	return fg_history_create(pipeline->tally, &pipeline->profile, &pipeline->view);
}

static struct fg_error *summarise(struct fg_pipeline *pipeline, char **text)
{
	size_t size;
	FILE *stream = open_memstream(text, &size);
	if (!stream)
		return fg_error_os(errno, "cannot summarise");
	struct fg_error *error = fg_pipeline_summarise(pipeline, stream, FG_SUMMARY_JSON);
	if (fclose(stream) != 0 && !error)
		return fg_error_os(errno, "cannot summarise");
	return error;
}

static struct fg_error *write_html(const struct fg_writing *writing)
{
	FG_AUTO_FREE char *summary = NULL;
	FG_TRY(summarise(writing->pipeline, &summary));
	size_t count = writing->names->len;
	FG_AUTO_FREE struct fg_graph *graphs = fg_alloc(count, sizeof(*graphs));
	for (size_t i = 0; i < count; i++)
		fg_tally_graph(writing->pipeline->tally, writing->names->items[i], &graphs[i]);
	struct fg_html_report report = { graphs, count, writing->state, summary };
	if (writing->look) {
		report.title = writing->look->title;
		report.icicle = writing->look->inverted;
		report.reversed = writing->look->reversed;
	}
	fg_html_write(writing->out, &report);
	for (size_t i = 0; i < count; i++)
		fg_graph_deinit(&graphs[i]);
	return NULL;
}

static void stop_html(void *history)
{
	fg_history_destroy(history);
}

const struct fg_output_format fg_html_format = {
	"html", ".html", .whole = true, .start = start_html, .write = write_html, .stop = stop_html,
};
