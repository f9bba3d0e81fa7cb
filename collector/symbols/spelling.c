#include "spelling.h"
#include <fgtrace/base/text.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* The demanglers keep their state on the stack, some 100 bytes for each byte of the symbol. */
#define LONGEST_MANGLED 4096
/* Back references let a short symbol stand for terabytes. */
#define LONGEST_NAME 4096
#define MOST_NODES 20000

typedef int demangler(const char *symbol, int options, demangle_callbackref emit, void *output);

struct output {
	char text[LONGEST_NAME];
	size_t len;
	jmp_buf full;
};

static void emit(const char *text, size_t size, void *opaque)
{
	struct output *output = opaque;
	size_t taken = fg_min(size, sizeof(output->text) - output->len);
	if (taken)
		memcpy(output->text + output->len, text, taken);
	output->len += taken;
	/* The callback has no other way to stop a demangler. */
	if (taken < size)
		longjmp(output->full, 1);
}

static char *demangle_into(struct output *output, demangler *demangle, const char *symbol,
			   int options)
{
	if (setjmp(output->full))
		return fg_format("%.*s...", LONGEST_NAME, output->text);
	if (!demangle(symbol, options, emit, output) || !output->len)
		return NULL;
	return fg_strndup(output->text, output->len);
}

static char *demangle_with(demangler *demangle, const char *symbol, int options)
{
	struct output output;
	output.len = 0;
	return demangle_into(&output, demangle, symbol, options);
}

/* Other kinds of node are either leaves, or not searched for a parameter pack. */
static bool has_branches(const struct demangle_component *node)
{
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		return false;
	default:
		return true;
	}
}

/*
 * To expand a parameter pack, libiberty searches the symbol's tree without printing anything, and
 * shared branches can make that last for years. So count the nodes first.
 */
static bool has_endless_pack(const char *symbol)
{
	if (!strstr(symbol, "Dp") && !strstr(symbol, "sp") && !strstr(symbol, "sZ"))
		return false;
	FG_AUTO_FREE void *nodes = NULL;
	const void *root = cplus_demangle_v3_components(symbol, DMGL_NO_RECURSE_LIMIT, &nodes);
	size_t size = 2 * strlen(symbol) * sizeof(struct demangle_component);
	FG_AUTO_VEC FG_VEC(const struct demangle_component *) waiting = { 0 };
	fg_vec_push(&waiting, root);
	for (size_t count = 0; waiting.len && count < MOST_NODES; count++) {
		const struct demangle_component *node = waiting.items[--waiting.len];
		/* A later libiberty may have leaves that are not listed above. */
		uintptr_t place = (uintptr_t)node - (uintptr_t)nodes;
		if (!node || place >= size || place % sizeof(*node))
			continue;
		if (has_branches(node)) {
			fg_vec_push(&waiting, node->u.s_binary.left);
			fg_vec_push(&waiting, node->u.s_binary.right);
		} else if (node->type == DEMANGLE_COMPONENT_LAMBDA ||
			   node->type == DEMANGLE_COMPONENT_DEFAULT_ARG) {
			fg_vec_push(&waiting, node->u.s_unary_num.sub);
		}
	}
	return !root || waiting.len;
}

/*
 * Likewise, it counts through the lifetimes of a Rust `for<...>` that it does not print. Hashes can
 * look like a large count too; but they still parse with the G in lower case, and a count does not.
 */
static bool has_endless_binder(const char *symbol)
{
	static const char base62[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	FG_AUTO_FREE char *harmless = fg_strdup(symbol);
	for (char *at = strchr(harmless + 1, 'G'); at; at = strchr(at + 1, 'G'))
		if ((at[-1] == 'F' || at[-1] == 'D') && strspn(at + 1, base62) > 2)
			*at = 'g';
	if (fg_text_equal(harmless, symbol))
		return false;
	FG_AUTO_FREE char *name = demangle_with(rust_demangle_callback, harmless, DMGL_NO_OPTS);
	return !name;
}

static char *demangle(const char *symbol)
{
	if (strlen(symbol) > LONGEST_MANGLED)
		return NULL;
	if (fg_starts_with(symbol, "_R"))
		return has_endless_binder(symbol)
			       ? NULL
			       : demangle_with(rust_demangle_callback, symbol, DMGL_NO_OPTS);
	if (!fg_starts_with(symbol, "_Z"))
		return NULL;
	/* Rust's older symbols are valid C++ too, but would keep their hash and escapes. */
	char *name = demangle_with(rust_demangle_callback, symbol, DMGL_NO_OPTS);
	if (name || has_endless_pack(symbol))
		return name;
	/* libiberty's own limit would refuse every symbol over 1,024 bytes. */
	return demangle_with(cplus_demangle_v3_callback, symbol, DMGL_NO_RECURSE_LIMIT);
}

/* Compilers split and specialise functions; to the reader, all the parts are that function. */
static void cut_clone_suffixes(char *symbol)
{
	static const char *const suffixes[] = {
		".cold", ".constprop", ".isra",	      ".part",	".lto_priv",
		".llvm", ".__uniq",    ".localalias", ".clone", ".specialized",
	};
	for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		fg_array_each(suffix, suffixes) {
			if (dot == symbol || !fg_starts_with(dot, *suffix))
				continue;
			const char *rest = dot + strlen(*suffix);
			if (!*rest || (rest[0] == '.' && rest[1] >= '0' && rest[1] <= '9')) {
				*dot = '\0';
				return;
			}
		}
	}
}

char *fg_spell_symbol(const char *symbol)
{
	FG_AUTO_FREE char *bare = fg_strndup(symbol, strcspn(symbol, "@"));
	cut_clone_suffixes(bare);
	return demangle(bare) ?: fg_steal(bare);
}

/* "name@VERSION", where the present one is "name@@VERSION". */
static bool is_outdated(const char *symbol)
{
	const char *version = strchr(symbol, '@');
	return version && version[1] != '@';
}

uint64_t fg_alias_rank(const char *symbol, enum fg_binding binding)
{
	const char *version = strchrnul(symbol, '@');
	uint64_t outdated = is_outdated(symbol);
	uint64_t underscores = fg_min(strspn(symbol, "_"), UINT8_MAX);
	return (uint64_t)binding << 48 | outdated << 40 | underscores << 32 |
	       (uint32_t)(version - symbol);
}

/*
 * C libraries name one function in several ways: weakly, by a reserved name, by an outdated
 * version. In C++ and Rust every template and inline function is weak, and every name reserved.
 */
bool fg_is_second_name(const char *symbol, enum fg_binding binding)
{
	if (binding == FG_BINDING_LABEL || is_outdated(symbol))
		return true;
	bool mangled = fg_starts_with(symbol, "_Z") || fg_starts_with(symbol, "_R");
	return !mangled && (binding == FG_BINDING_WEAK || *symbol == '_');
}
