/*
 * From a linker's symbol to the name that people know the function by.
 */
#pragma once

#include <fgtrace/base/memory.h>

enum fg_binding {
	FG_BINDING_GLOBAL,
	FG_BINDING_WEAK,
	FG_BINDING_LOCAL,
	FG_BINDING_LABEL, /* not marked as a function */
};

/* Demangled, without arguments, version or the suffix of a clone. The caller frees it. */
char *fg_spell_symbol(const char *symbol);
/* Of the symbols at one address, the one with the lowest rank is shown. */
uint64_t fg_alias_rank(const char *symbol, enum fg_binding binding);
/* Whether a symbol that shares its address with a better one is only another name for that. */
bool fg_is_second_name(const char *symbol, enum fg_binding binding);
