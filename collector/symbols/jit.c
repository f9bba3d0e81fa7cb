#include "jit.h"
#include "jit_map.h"
#include "jit_process.h"
#include "proc_entry.h"
#include "spans.h"
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/units.h>
#include <string.h>

/* Samples are still on their way when their process has gone. */
#define REFRESHES_AFTER_EXIT 4

struct sampled {
	uint64_t address;
	uint32_t location;
	uint32_t
		next; /* while naming: the next one that no entry has claimed is at or after this */
};

struct fg_jit {
	char *program;
	uint32_t binary;
	struct fg_jit_process process;
	struct fg_jit_map map;
	FG_VEC(struct sampled) sampled;
	size_t searched; /* so many of those have been looked for in the whole map, and are sorted
			  */
	bool active;
	unsigned refreshes_gone;
	struct fg_trouble trouble;
};

static void activate(struct fg_jits *jits, struct fg_jit *jit)
{
	if (!jit->active)
		fg_vec_push(&jits->active, jit);
	jit->active = true;
	jit->refreshes_gone = 0;
}

/* A map is named for a pid alone, so from now on it is the newer one's. */
static void succeed(struct fg_jit_process *older, struct fg_jit_process *newer, uint64_t now)
{
	if (older->inner_pid != newer->inner_pid || older->tmp_key != newer->tmp_key)
		return;
	bool by_exec = older->pid == newer->pid && older->start_ticks == newer->start_ticks;
	if (by_exec)
		newer->not_before = now;
	older->not_after = fg_min(older->not_after, newer->not_before);
	older->gone |= older->pid == newer->pid;
}

static void meet_process(struct fg_jits *jits, struct fg_jit *jit, const struct fg_mapped *mapped)
{
	fg_jit_process_init(&jit->process, jits->proc, mapped->pid,
			    mapped->wall_time ?: jits->began, jits->couriers);
	fg_vec_each(older, &jits->active)
		succeed(&(*older)->process, &jit->process,
			mapped->wall_time ?: fg_clock_ns(CLOCK_REALTIME));
}

struct fg_jit *fg_jits_add(struct fg_jits *jits, const struct fg_mapped *mapped,
			   const char *program)
{
	struct fg_jit *jit = fg_new(struct fg_jit);
	FG_AUTO_FREE char *link = jits->past ? NULL
					     : fg_read_link("%s/%u/exe", jits->proc,
							    fg_proc_entry(jits->proc, mapped->pid));
	const char *name = fg_base_name(link ?: program);
	jit->program = fg_strndup(
		name, strlen(name) - (fg_ends_with(name, FG_DELETED) ? strlen(FG_DELETED) : 0));
	if (jits->past)
		fg_jit_process_recall(&jit->process, jits->past, mapped->pid);
	else
		meet_process(jits, jit, mapped);

	/* Python appends to whatever map it finds, after which a stale one looks fresh. */
	FG_AUTO_FOREIGN struct fg_foreign file;
	if (fg_jit_process_open_map(&jit->process, &file) == ETIME)
		fg_jit_map_pass_over(&jit->map, &file);
	fg_vec_push(&jits->all, jit);
	activate(jits, jit);
	return jit;
}

static uint32_t add_binary(struct fg_profile *profile, const struct fg_jit *jit)
{
	FG_AUTO_FREE char *path = fg_format("[jit:%s:%u]", jit->program, jit->process.pid);
	/* Such code has no bias, so that can keep apart the address spaces that have one name. */
	size_t before = profile->binaries.len;
	uint32_t binary = 0;
	for (uint64_t bias = 0; binary < before; bias++)
		binary = fg_profile_binary(profile, path, "", bias);
	return binary;
}

uint32_t fg_jits_locate(struct fg_jits *jits, struct fg_jit *jit, uint64_t address)
{
	jit->binary = jit->binary ?: add_binary(jits->profile, jit);
	size_t before = jits->profile->locations.len;
	uint32_t location =
		fg_profile_location(jits->profile, FG_LOCATION_JIT, jit->binary, address);
	if (location >= before) {
		fg_vec_push(&jit->sampled, (struct sampled){ address, location });
		activate(jits, jit);
	}
	return location;
}

static size_t next_unclaimed(struct sampled *sampled, size_t count, size_t at)
{
	size_t found = at;
	while (found < count && sampled[found].next != found)
		found = sampled[found].next;
	while (at < found) {
		size_t next = sampled[at].next;
		sampled[at].next = (uint32_t)found;
		at = next;
	}
	return found;
}

static void rename_location(struct fg_profile *profile, uint32_t location, const char *function,
			    uint64_t start)
{
	uint32_t text = fg_profile_intern(profile, function);
	const struct fg_name *old = &profile->names.items[profile->locations.items[location].name];
	if (text && (old->function != text || old->start != start))
		fg_profile_name(profile, location, text, start, NULL);
}

/*
 * Gives each of the sorted addresses the latest entry that holds it, of the map's last `entries`.
 */
static void name_sampled(struct fg_profile *profile, const struct fg_jit_map *map, size_t entries,
			 struct sampled *sampled, size_t count)
{
	for (uint32_t i = 0; i < count; i++)
		sampled[i].next = i;
	for (size_t i = 1; i <= entries && next_unclaimed(sampled, count, 0) < count; i++) {
		const struct fg_jit_entry *entry = &map->entries.items[map->entries.len - i];
		struct fg_span span = { entry->start, entry->size };
		size_t at = fg_count_addresses(sampled, count, sizeof(*sampled),
					       fg_sub_capped(span.start, 1));
		FG_AUTO_FREE char *name = NULL;
		while ((at = next_unclaimed(sampled, count, at)) < count &&
		       fg_span_holds(span, sampled[at].address)) {
			name = name ?: fg_jit_map_name(map, entry);
			rename_location(profile, sampled[at].location, name, span.start);
			sampled[at].next++;
		}
	}
}

static void note_trouble(struct fg_jits *jits, struct fg_jit *jit, int failure)
{
	enum fg_trouble_kind kind = FG_TROUBLE_JIT_REFUSED;
	if (!failure || failure == ENOENT || failure == ENODATA)
		kind = jit->map.cut ? FG_TROUBLE_JIT_CUT : FG_TROUBLE_NONE;
	else if (failure == ETIME)
		kind = FG_TROUBLE_JIT_STALE;
	else if (fg_lacks_descriptor(failure))
		kind = FG_TROUBLE_DESCRIPTORS;
	bool needed = false;
	for (size_t i = 0; kind != FG_TROUBLE_NONE && !needed && i < jit->sampled.len; i++)
		needed = !jits->profile->locations.items[jit->sampled.items[i].location].name;
	FG_AUTO_FREE char *example =
		fg_format("/tmp/perf-%u.map of %s (pid %u)", jit->process.inner_pid, jit->program,
			  jit->process.pid);
	fg_trouble_set(jits->troubles, &jit->trouble, needed ? kind : FG_TROUBLE_NONE, example);
}

static void follow_map(struct fg_jits *jits, struct fg_jit *jit)
{
	FG_AUTO_FOREIGN struct fg_foreign file;
	int failure = fg_jit_process_open_map(&jit->process, &file);
	if (failure == ETIME)
		fg_jit_map_pass_over(&jit->map, &file);
	/* A map that has been deleted is still good. */
	if (failure == ENOENT && jit->map.file.open) {
		file = jit->map.file;
		jit->map.file.open = false;
		fg_foreign_update(&file);
	}
	if (file.open) {
		size_t added = fg_jit_map_read(&jit->map, &file);
		struct sampled *fresh = jit->sampled.items + jit->searched;
		size_t fresh_count = jit->sampled.len - jit->searched;
		fg_sort_addresses(fresh, fresh_count, sizeof(*fresh));
		name_sampled(jits->profile, &jit->map, added, jit->sampled.items, jit->searched);
		name_sampled(jits->profile, &jit->map, jit->map.entries.len, fresh, fresh_count);
		fg_sort_by_address(&jit->sampled);
		jit->searched = jit->sampled.len;
	}
	note_trouble(jits, jit, failure);
}

static void retire(struct fg_jit *jit)
{
	jit->active = false;
	jit->process.not_after = fg_min(jit->process.not_after, fg_clock_ns(CLOCK_REALTIME));
	fg_jit_process_deinit(&jit->process);
	fg_jit_map_deinit(&jit->map);
	fg_vec_deinit(&jit->sampled);
	jit->searched = 0;
}

void fg_jits_refresh(struct fg_jits *jits)
{
	size_t kept = 0;
	fg_vec_each(each, &jits->active) {
		struct fg_jit *jit = *each;
		if (!jits->past)
			fg_jit_process_update(&jit->process);
		if (jit->sampled.len)
			follow_map(jits, jit);
		if (jit->process.gone && ++jit->refreshes_gone > REFRESHES_AFTER_EXIT)
			retire(jit);
		else
			jits->active.items[kept++] = jit;
	}
	jits->active.len = kept;
}

void fg_jits_renew(struct fg_jits *jits, const struct fg_map *kept)
{
	size_t count = jits->active.len = 0;
	fg_vec_each(each, &jits->all) {
		struct fg_jit *jit = *each;
		if (!fg_map_get(kept, (uintptr_t)jit)) {
			retire(jit);
			free(jit->program);
			free(jit);
			continue;
		}
		jit->binary = 0;
		jit->sampled.len = jit->searched = 0;
		jit->trouble = (struct fg_trouble){ 0 };
		jits->all.items[count++] = jit;
		if (jit->active)
			fg_vec_push(&jits->active, jit);
	}
	jits->all.len = count;
}

void fg_jits_deinit(struct fg_jits *jits)
{
	fg_jits_renew(jits, &(struct fg_map){ 0 });
	fg_vec_deinit(&jits->all);
	fg_vec_deinit(&jits->active);
}
