#include "wall.h"
#include <fgtrace/events/spec.h>
#include <fgtrace/profile/graph.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

/* Adds the digits after the point, but for zeros at their end. */
static void add_fraction(struct fg_short_text *shown, uint64_t weight, unsigned decimals)
{
	uint64_t fraction = weight % fg_power_of_ten(decimals);
	if (!fraction)
		return;
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	size_t size = strlen(shown->text);
	snprintf(shown->text + size, sizeof(shown->text) - size, ".%0*" PRIu64, (int)decimals,
		 fraction);
}

struct fg_short_text fg_spell_decimal(uint64_t weight, unsigned decimals)
{
	struct fg_short_text shown;
	snprintf(shown.text, sizeof(shown.text), "%" PRIu64, weight / fg_power_of_ten(decimals));
	add_fraction(&shown, weight, decimals);
	return shown;
}

struct fg_short_text fg_show_decimal(uint64_t weight, unsigned decimals)
{
	struct fg_short_text shown = fg_show_count(weight / fg_power_of_ten(decimals));
	add_fraction(&shown, weight, decimals);
	return shown;
}

struct fg_short_text fg_show_amount(uint64_t weight, unsigned decimals, const char *unit)
{
	uint64_t one = fg_power_of_ten(decimals);
	if (weight % one == 0)
		return fg_show_weight(weight / one, unit);
	struct fg_short_text shown = fg_show_decimal(weight, decimals);
	size_t size = strlen(shown.text);
	snprintf(shown.text + size, sizeof(shown.text) - size, "%.33s",
		 fg_show_weight(2, unit).text + 1);
	return shown;
}

void fg_graph_divide(struct fg_graph *graph, const struct fg_graph *other)
{
	const struct fg_tree *tree = &graph->tree;
	graph->ratio = (struct fg_ratio){ other->name, other->unit };
	FG_AUTO_FREE uint32_t *twins = fg_alloc(tree->nodes.len, sizeof(*twins));
	for (uint32_t at = 0; at < tree->nodes.len; at++) {
		uint32_t parent = tree->nodes.items[at].parent;
		const char *text = fg_tree_name(tree, at);
		uint32_t name = fg_strings_find(&other->tree.names, text, strlen(text));
		if (at && (!parent || twins[parent]) && (name || !*text))
			twins[at] = fg_tree_child(&other->tree, twins[parent], name);
		const struct fg_node *twin = &other->tree.nodes.items[twins[at]];
		fg_vec_push(&graph->ratio.divisors,
			    at && !twins[at] ? (struct fg_divisor){ 0 }
					     : (struct fg_divisor){ twin->total, twin->samples });
	}
}

static bool matches(const struct fg_profile *profile, const char *glob,
		    const struct fg_event *event)
{
	return !event->waits && fnmatch(glob, fg_profile_text(profile, event->name), 0) == 0;
}

struct fg_glob fg_glob_find(const struct fg_profile *profile, const char *pattern)
{
	struct fg_glob glob = { profile, pattern };
	if (!fg_is_glob(pattern))
		return glob;
	fg_vec_each(event, &profile->events) {
		const char *requested = fg_profile_text(profile, event->requested);
		if (fg_starts_with(requested, pattern) && strchr("/:", requested[strlen(pattern)]))
			return (struct fg_glob){ profile, pattern, event, true };
		if (!glob.first && matches(profile, pattern, event))
			glob.first = event;
	}
	return glob;
}

bool fg_glob_holds(const struct fg_glob *glob, const struct fg_event *event)
{
	if (!glob->first || event->waits)
		return false;
	if (glob->requested)
		return event->requested == glob->first->requested;
	return event->unit == glob->first->unit && matches(glob->profile, glob->pattern, event);
}

/* Whether a graph is made from any of these events. */
static bool comes_from(const struct fg_profile *profile, const char *graph_name,
		       const struct fg_ids *events)
{
	const struct fg_event_type *view = fg_catalogue_find(graph_name);
	bool scheduler = view && view->class == FG_EVENT_SCHEDULER;
	const struct fg_event *clock =
		scheduler && view->config == FG_VIEW_WALL ? fg_wall_clock(profile) : NULL;
	struct fg_glob glob = fg_glob_find(profile, graph_name);
	fg_vec_each(id, events) {
		const struct fg_event *event = &profile->events.items[*id];
		if (fg_text_equal(fg_profile_text(profile, event->name), graph_name) ||
		    (scheduler && event->waits) || event == clock || fg_glob_holds(&glob, event))
			return true;
	}
	return false;
}

bool fg_graph_has_notice(const struct fg_graph *graph, const struct fg_notice *notice)
{
	if (!*notice->text)
		return false;
	const struct fg_profile *profile = graph->profile;
	struct fg_glob subject = fg_glob_find(profile, notice->subject);
	FG_AUTO_VEC struct fg_ids events = { 0 };
	for (uint32_t id = 0; id < profile->events.len; id++) {
		const struct fg_event *event = &profile->events.items[id];
		if (!fg_text_equal(fg_profile_text(profile, event->name), notice->subject) &&
		    !fg_glob_holds(&subject, event))
			continue;
		if (event->waits && graph->waits)
			return true;
		fg_vec_push(&events, id);
	}
	return !events.len || comes_from(profile, graph->name, &events) ||
	       (graph->ratio.name && comes_from(profile, graph->ratio.name, &events));
}

void fg_graph_deinit(struct fg_graph *graph)
{
	fg_vec_deinit(&graph->quality.blames);
	fg_vec_deinit(&graph->ratio.divisors);
	fg_vec_deinit(&graph->baseline.nodes);
	fg_tree_deinit(&graph->tree);
}
