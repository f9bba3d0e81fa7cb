/*
 * What the images and their owner know of each other. struct fg_symbols owns every image.
 */
#pragma once

#include "finder.h"
#include "functions.h"
#include "jit.h"
#include "kernel_names.h"
#include "troubles.h"

enum fg_image_kind {
	FG_IMAGE_FILE,
	FG_IMAGE_KERNEL_MADE, /* the vDSO and its kin */
	FG_IMAGE_JIT,
};

struct fg_image {
	enum fg_image_kind kind;
	struct fg_symbols *symbols;
	struct fg_jit *jit;

	struct fg_wanted wanted; /* its latest mapping; the path is the image's own */
	uint64_t root;		 /* the key of that process's root */
	uint64_t first_seen, last_used;
	int failure; /* why the file is not open; 0 if it was only closed to spare a descriptor */
	unsigned attempts; /* to open it for a new mapping */
	bool known;	   /* `elf` describes it, open or not */
	bool ambiguous;	   /* its device and inode fit other files too */
	struct fg_elf elf;
	struct fg_functions functions;
	bool debug_frame_loaded;
	struct fg_cfi debug_frame;

	uint32_t shown_path;   /* text; 0 until a location needs it */
	struct fg_ids unnamed; /* locations that wait for the file */
	struct fg_trouble trouble;
};

/* A process that was seen lately. */
struct fg_sighting {
	uint32_t pid;
	uint64_t address_space, root;
	const char *first_path;
};

struct fg_symbols {
	struct fg_profile *profile;
	struct fg_past *past; /* NULL while recording */
	struct fg_finder finder;
	struct fg_troubles troubles;
	struct fg_kernel_names kernel;
	struct fg_jits jits;

	FG_VEC(struct fg_image *) images;
	struct fg_map by_identity;
	FG_VEC(struct fg_image *) held; /* those that have a descriptor */
	size_t most_held;
	uint64_t clock;
	struct fg_map namesakes; /* by path and build id: how many images have been shown so */
	struct fg_sighting sightings[256];
};

/* Opens the file again if it was closed to spare a descriptor. Returns whether it is open. */
bool fg_image_hold(struct fg_image *image);
/* Names the locations that were made while the file could not be read. */
void fg_image_catch_up(struct fg_image *image);
void fg_image_destroy(struct fg_image *image);
