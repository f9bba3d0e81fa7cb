/*
 * The cache of what is known about each address of code: its location, and the rule that leads to
 * its caller. It is kept by image, so all processes that map a file share it. libdw fills it.
 */
#pragma once

#include "../tasks/tasks.h"
#include "arch.h"

enum fg_frame_rule_kind {
	FG_RULE_UNREAD, /* the tables have not been asked yet */
	FG_RULE_NONE,
	FG_RULE_SIMPLE,	 /* offsets from one register, as nearly all are */
	FG_RULE_GENERAL, /* expressions, in `frame` */
	FG_RULE_SIGNAL,	 /* the kernel's signal frame, where it has no table */
	FG_RULE_ROOT,	 /* it has no caller */
};

/* For a register that the frame has not saved. */
#define FG_NOT_SAVED INT32_MIN

struct fg_frame_rule {
	uint32_t location;
	uint8_t kind;
	uint8_t cfa_register;
	bool signal;	    /* its caller was interrupted, and did not call */
	bool keeps_chain;   /* it has a frame record that the frame pointer leads to */
	bool from_eh_frame; /* Go, whose tables leave out frame pointers, has only .debug_frame */
	bool near_the_root; /* by its name, a function with which threads begin */
	int32_t cfa_offset;
	int32_t return_at, fp_at, spare_at; /* from the CFA */
	Dwarf_Frame *frame;
};

/* Borrows the tasks. Zero the rest. It owns every rule, and those never move. */
struct fg_rules {
	struct fg_tasks *tasks;
	const struct fg_arch *arch;
	struct fg_map code_of_image;
	struct fg_arena arena;
	FG_VEC(Dwarf_Frame *) frames;
};

/* A place in a mapping. */
struct fg_site {
	struct fg_mapping *mapping;
	uint64_t offset;
	struct fg_frame_rule *rule;
};

/* False if nothing executable is mapped there. `site` holds the last one found, or is zeroed. */
bool fg_rules_find(struct fg_rules *rules, struct fg_process *process, uint64_t address,
		   struct fg_site *site);
/* Makes sure that the site's rule is no longer FG_RULE_UNREAD. */
void fg_rules_read(struct fg_rules *rules, const struct fg_site *site);
void fg_rules_deinit(struct fg_rules *rules);
