#include "scene.h"
#include <fgtrace/base/text.h>
#include <fgtrace/render/svg.h>

void scene_init(struct scene *scene)
{
	fg_profile_init(&scene->profile);
	scene->graph = (struct fg_graph){
		.profile = &scene->profile,
		.name = "page-faults",
		.requested = "page-faults",
		.unit = "faults",
		.meaning = "A wide frame touched much memory for the first time.",
		.palette = "hot",
		.selection = "",
	};
	fg_tree_init(&scene->graph.tree);
}

void scene_deinit(struct scene *scene)
{
	fg_graph_deinit(&scene->graph);
	fg_profile_deinit(&scene->profile);
}

static struct fg_frame parse_frame(struct fg_tree *tree, const char *text, bool first)
{
	static const struct {
		const char *prefix;
		enum fg_frame_kind kind;
	} kinds[] = {
		{ "k:", FG_FRAME_KERNEL }, { "j:", FG_FRAME_JIT },   { "i:", FG_FRAME_INLINED },
		{ "m:", FG_FRAME_MARKER }, { "s:", FG_FRAME_STATE },
	};
	struct fg_frame frame = { .kind = first ? FG_FRAME_TASK : FG_FRAME_USER };
	frame.other = *text == '+';
	text += frame.other;
	if (fg_text_equal(text, "--"))
		frame.kind = FG_FRAME_SEPARATOR;
	fg_array_each(kind, kinds) {
		if (fg_starts_with(text, kind->prefix)) {
			frame.kind = kind->kind;
			text += 2;
			break;
		}
	}
	frame.name = fg_intern(&tree->names, text);
	return frame;
}

void scene_add(struct scene *scene, const char *stack, uint64_t weight, uint64_t samples)
{
	FG_AUTO_WORDS struct fg_words names = { 0 };
	FG_AUTO_VEC FG_VEC(struct fg_frame) frames = { 0 };
	fg_words_split(&names, stack, '|');
	fg_vec_each(name, &names)
		fg_vec_push(&frames, parse_frame(&scene->graph.tree, *name, !frames.len));
	fg_tree_add(&scene->graph.tree, frames.items, frames.len, weight, samples);
}

char *scene_draw(struct scene *scene)
{
	char *svg = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&svg, &size);
	if (!out)
		fg_out_of_memory(BUFSIZ);
	fg_tree_sort(&scene->graph.tree);
	fg_svg_write(out, &scene->graph, NULL);
	if (fclose(out))
		fg_out_of_memory(size);
	return svg;
}
