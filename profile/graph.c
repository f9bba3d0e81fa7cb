#include "wall.h"
#include <fgtrace/events/catalogue.h>
#include <fgtrace/profile/graph.h>

bool fg_graph_has_notice(const struct fg_graph *graph, const struct fg_notice *notice)
{
	if (!*notice->text)
		return false;
	const struct fg_profile *profile = graph->profile;
	bool wall = fg_text_equal(graph->name, fg_catalogue_view(FG_VIEW_WALL)->name);
	fg_vec_each(event, &profile->events) {
		const char *name = fg_profile_text(profile, event->name);
		if (fg_text_equal(name, notice->subject))
			return fg_text_equal(name, graph->name) || (event->waits && graph->waits) ||
			       (wall && event == fg_wall_clock(profile));
	}
	return true;
}

void fg_graph_deinit(struct fg_graph *graph)
{
	fg_vec_deinit(&graph->quality.blames);
	fg_tree_deinit(&graph->tree);
}
