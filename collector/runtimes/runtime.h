/*
 * What a language runtime tells about its own code. The symbol tables and the native walker ask
 * through this, and know no language. Each runtime is a folder here, and a row in runtimes.c.
 */
#pragma once

#include "../symbols/spans.h"

struct fg_arch;
struct fg_elf;
struct fg_process;
struct fg_site;
struct fg_tasks;
struct fg_walk;

/* A runtime that was found in a binary. All processes that map the binary share it. */
struct fg_runtime_binary {
	const struct fg_runtime_ops *ops; /* NULL if the binary has none */
	void *table;
};

/* The runtime that generates a process's code. It lives as long as the unwinder's caches. */
struct fg_runtime_process {
	const struct fg_runtime_ops *ops; /* NULL if it is not known */
	bool keeps_frame_pointers;	  /* all its generated code is known to */
};

/* A runtime fills in one of the two groups, or both. */
struct fg_runtime_ops {
	/* For code that is in a binary, with a table of the runtime's own. */

	const char *table_name;
	/* NULL if the binary has no such table. The table borrows the file. */
	void *(*load_table)(const struct fg_elf *elf);
	void (*destroy_table)(void *table);
	/* The table's entry for the function at an address, and its bounds; or NULL. */
	const void *(*find_function)(const void *table, uint64_t address, struct fg_span *span);
	/* The caller frees it. NULL if it cannot be read. */
	char *(*read_name)(const void *table, const void *function);
	/* Fills in the rule of a site in the named function. False if the table has none. */
	bool (*read_rule)(const void *table, const struct fg_arch *arch, const struct fg_site *site,
			  const char *function);
	/*
	 * The walk's last frame is the runtime's, and the frame record at fp is not its own. Finds
	 * the function that has made that record, which returns to `caller`; or returns false.
	 */
	bool (*find_record_owner)(struct fg_walk *walk, const struct fg_site *caller,
				  struct fg_site *owner);

	/* For code that is generated in a process. */

	/* The name of the file that such a process has mapped. */
	const char *library;
	/* Fills in the state, when the walk first needs it. */
	void (*inspect)(struct fg_tasks *tasks, struct fg_process *process,
			struct fg_runtime_process *state);
	/* On x86: whether a function may have made room for its locals here, but no frame record.
	 */
	bool (*may_precede_record)(uint64_t pc);
};

extern const struct fg_runtime_ops fg_runtime_go, fg_runtime_hotspot;

/* The binary's sections must be loaded. */
struct fg_runtime_binary fg_runtime_of_binary(const struct fg_elf *elf);
struct fg_runtime_process fg_runtime_of_process(struct fg_tasks *tasks, struct fg_process *process);
