/*
 * A graph made by hand, with the profile that it needs. A scene owns both, and must not move.
 */
#pragma once

#include <fgtrace/profile/graph.h>

struct scene {
	struct fg_profile profile;
	struct fg_graph graph;
};

#define SCENE(name)                                                                                \
	FG_AUTO(scene_deinit) struct scene name;                                                   \
	scene_init(&name)

/* An empty graph of page faults, in the hot palette. */
void scene_init(struct scene *scene);
void scene_deinit(struct scene *scene);

/*
 * Adds a stack written as "task|caller|callee". Before a name, "k:", "j:", "i:", "m:" or "s:" makes
 * it a kernel, JIT, inlined, marker or state frame; before that, "+" gives it the other palette.
 */
void scene_add(struct scene *scene, const char *stack, uint64_t weight, uint64_t samples);
/* The caller frees the result. */
char *scene_draw(struct scene *scene);
