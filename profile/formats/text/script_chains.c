#include "script_chains.h"

/* Forgetting keeps the table to 32 MiB. */
#define MOST_STACKS 1500000

void fg_script_chains_deinit(struct fg_script_chains *chains)
{
	fg_vec_deinit(&chains->lines);
	fg_map_deinit(&chains->stacks);
}

/* Gathers the lines that start with a tab. Returns their size with the blank line, or 0. */
static size_t gather(struct fg_script_chains *chains, const struct fg_input *input)
{
	const char *start = fg_input_bytes(input);
	const char *end = input->buffer.bytes + input->buffer.len;
	const char *at = start;
	chains->lines.len = 0;
	while (at < end && *at == '\t') {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		if (!newline || chains->lines.len == FG_DEEPEST_STACK / FG_LONGEST_RUN)
			return 0;
		struct fg_line text = fg_line_tidy(at, (size_t)(newline - at));
		fg_vec_push(&chains->lines,
			    (struct fg_chain_line){ text,
						    fg_script_frames_hash(chains->frames, text) });
		at = newline + 1;
	}
	at += at < end && *at == '\r';
	/* The blank line ends the chain only if something other than a frame comes next. */
	bool ended = end - at >= 2 && at[0] == '\n' && (uint8_t)at[1] > ' ';
	return ended && chains->lines.len ? (size_t)(at + 1 - start) : 0;
}

static void prefetch(const struct fg_map *map, uint64_t key)
{
	if (map->cap)
		__builtin_prefetch(&map->slots[fg_map_home(map, key)]);
}

static void hash_stacks(struct fg_script_chains *chains)
{
	uint64_t hash = 0;
	for (size_t i = chains->lines.len; i-- > 0;) {
		struct fg_chain_line *line = &chains->lines.items[i];
		hash = (hash << 29 | hash >> 35) * 0x9e3779b97f4a7c15U + line->hash;
		line->stack_hash = hash;
		/* These are likely to be looked up, and in large tables. */
		if (i < 4) {
			prefetch(&chains->stacks, hash);
			prefetch(&chains->frames->known, line->hash);
		}
	}
}

uint32_t fg_script_chains_take(struct fg_script_chains *chains)
{
	struct fg_lines *input = &chains->frames->builder->lines;
	size_t size = gather(chains, input->input);
	if (!size)
		return 0;
	hash_stacks(chains);

	/* The leaf is left out of the table, as its address is seldom the same twice. */
	const struct fg_chain_line *lines = chains->lines.items;
	uint32_t stack = 0;
	size_t unknown = 1;
	while (unknown < chains->lines.len &&
	       !(stack = (uint32_t)fg_map_get(&chains->stacks, lines[unknown].stack_hash)))
		unknown++;
	for (size_t i = unknown; i-- > 0;) {
		if (!fg_script_frames_extend(chains->frames, lines[i].text, lines[i].hash, &stack))
			return 0;
		if (i)
			fg_map_put(&chains->stacks, lines[i].stack_hash, stack);
	}
	if (chains->stacks.len >= MOST_STACKS)
		fg_map_deinit(&chains->stacks);
	fg_script_frames_trim(chains->frames);
	fg_input_consume(input->input, size);
	input->number += chains->lines.len + 1;
	return stack;
}
