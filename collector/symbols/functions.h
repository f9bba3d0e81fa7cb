/*
 * The functions of one binary, from every table that it and its debug file have. It borrows the
 * binary, owns the rest, and loads each table when that is first needed.
 */
#pragma once

#include "cfi.h"
#include "golang.h"
#include "symtab.h"

/* Set the first member, and zero the rest. It must not move once it is in use. */
struct fg_functions {
	struct fg_elf *elf;
	struct fg_elf debug; /* its owner may open this before the tables are loaded */
	struct fg_elf embedded;
	bool loaded, eh_frame_loaded;
	struct fg_go_table go;
	struct fg_symtab symtab;
	struct fg_cfi eh_frame;
};

struct fg_function {
	struct fg_span span; /* addresses; empty if unknown */
	uint32_t name;	     /* 0 if it has no symbol */
	bool unreadable;     /* it has one, but the file no longer gives its name */
};

void fg_functions_load(struct fg_functions *functions);
void fg_functions_deinit(struct fg_functions *functions);
struct fg_cfi *fg_functions_eh_frame(struct fg_functions *functions);
/* The name is an id in `strings`, which is always the same table, or NULL for the span alone. */
struct fg_function fg_functions_find(struct fg_functions *functions, uint64_t address,
				     struct fg_strings *strings);
