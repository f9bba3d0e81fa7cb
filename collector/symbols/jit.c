#include "jit.h"
#include "jit_map.h"
#include "jit_process.h"
#include "proc_entry.h"
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/units.h>
#include <string.h>

/*
 * An address that has had samples. A location has one name, so the address gets a new location each
 * time that other code takes its place.
 */
struct sampled {
	uint64_t address;
	uint32_t location;  /* 0 if the next sample needs a new one */
	uint32_t locations; /* how many it has had */
	uint32_t name_hash; /* of the entry that named the location */
	uint32_t revision;  /* the map's, when the address was last looked up */
	bool named;
	bool ambiguous; /* at that revision */
};

struct fg_jit {
	char *program;
	struct fg_jit_process process;
	struct fg_jit_map map;
	int failure; /* of the last try to open it */

	/* Times are those of the samples. */
	uint64_t read_at;
	/* The lines from this offset on were new at the last reading, and written by that time. */
	uint64_t unsure_from, unsure_until;
	uint32_t revision; /* changes when looking up an address may give another answer */

	bool active;
	bool kept; /* since the last release */
};

/* What the samples of one process have added to the profile. */
struct samples {
	/* For the first location of each address, the second, and so on. Only the bias differs. */
	struct fg_ids binaries;
	FG_VEC(struct sampled) sampled;
	struct fg_map sampled_at; /* by address; counted from 1 */
	struct fg_unusable unusable, reuse;
};

static struct samples *samples_of(struct fg_jits *jits, const struct fg_jit *jit)
{
	struct samples *samples = fg_map_get_pointer(&jits->rows->by_jit, (uintptr_t)jit);
	if (!samples) {
		samples = fg_new(struct samples);
		fg_map_put_pointer(&jits->rows->by_jit, (uintptr_t)jit, samples);
	}
	return samples;
}

static void activate(struct fg_jits *jits, struct fg_jit *jit)
{
	if (!jit->active)
		fg_vec_push(&jits->active, jit);
	jit->active = true;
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
			    mapped->wall_time ?: jits->began, jits->remote_readers);
	fg_vec_each(older, &jits->active)
		succeed(&(*older)->process, &jit->process,
			mapped->wall_time ?: fg_clock_ns(CLOCK_REALTIME));
}

struct fg_jit *fg_jits_add(struct fg_jits *jits, const struct fg_mapped *mapped,
			   const char *program)
{
	struct fg_jit *jit = fg_new(struct fg_jit);
	FG_AUTO_FREE char *link = jits->recorded
					  ? NULL
					  : fg_read_link("%s/%u/exe", jits->proc,
							 fg_proc_entry(jits->proc, mapped->pid));
	jit->unsure_from = UINT64_MAX;
	const char *name = fg_base_name(link ?: program);
	jit->program = fg_strndup(
		name, strlen(name) - (fg_ends_with(name, FG_DELETED) ? strlen(FG_DELETED) : 0));
	if (jits->recorded)
		fg_jit_process_recall(&jit->process, jits->recorded, mapped->pid);
	else
		meet_process(jits, jit, mapped);

	/* Python appends to whatever map it finds, after which a stale one looks fresh. */
	FG_AUTO_FOREIGN struct fg_foreign file;
	if (fg_jit_process_open_map(&jit->process, &file) == ETIME)
		fg_jit_map_pass_over(&jit->map, &file);
	activate(jits, jit);
	return jit;
}

static uint32_t binary_for(struct fg_jits *jits, struct fg_jit *jit, size_t index)
{
	struct fg_profile *profile = jits->profile;
	struct samples *samples = samples_of(jits, jit);
	if (index < samples->binaries.len)
		return samples->binaries.items[index];
	FG_AUTO_FREE char *path = fg_format("[jit:%s:%u]", jit->program, jit->process.pid);
	/* Such code has no bias, so that can keep apart the rows that have one name. */
	size_t before = profile->binaries.len;
	uint64_t bias = index ? profile->binaries.items[*fg_vec_last(&samples->binaries)].bias : 0;
	uint32_t binary = 0;
	while (binary < before)
		binary = fg_profile_binary(profile, path, "", bias++);
	fg_vec_push(&samples->binaries, binary);
	return binary;
}

static void set_unusable(struct fg_jits *jits, const struct fg_jit *jit,
			 struct fg_unusable *unusable, enum fg_unusable_reason kind)
{
	if (unusable->kind == kind)
		return;
	FG_AUTO_FREE char *example =
		fg_format("/tmp/perf-%u.map of %s (pid %u)", jit->process.inner_pid, jit->program,
			  jit->process.pid);
	fg_unusable_set(jits->unusable_files, unusable, kind, example);
}

static void give_name(struct fg_jits *jits, const struct fg_jit *jit, struct sampled *sampled,
		      const struct fg_jit_entry *entry)
{
	FG_AUTO_FREE char *name = fg_jit_map_name(&jit->map, entry);
	if (!name)
		return;
	fg_profile_name(jits->profile, sampled->location, fg_profile_intern(jits->profile, name),
			entry->start, NULL);
	sampled->named = true;
	sampled->name_hash = entry->name_hash;
}

/*
 * Holds the samples so far against the lines from an offset on, which came after them. A line names
 * those that had no name. A belated one with another name may be older than any of the samples.
 */
static void review(struct fg_jits *jits, struct fg_jit *jit, struct fg_jit_news news)
{
	struct samples *samples = samples_of(jits, jit);
	fg_vec_each(sampled, &samples->sampled) {
		if (!sampled->location || (sampled->named && !news.belated))
			continue;
		bool ambiguous;
		const struct fg_jit_entry *entry =
			fg_jit_map_find(&jit->map, sampled->address, news.from, &ambiguous);
		if (!entry || entry->line < news.from)
			continue;
		if (ambiguous || (sampled->named && sampled->name_hash != entry->name_hash)) {
			if (sampled->named)
				fg_profile_name(jits->profile, sampled->location, 0,
						sampled->address, NULL);
			sampled->location = 0;
			set_unusable(jits, jit, &samples->reuse, FG_UNUSABLE_JIT_REUSED);
		} else if (!sampled->named) {
			give_name(jits, jit, sampled, entry);
		}
	}
}

/* The latest time at which the file can have been written to. */
static uint64_t written_by(const struct fg_foreign *file)
{
	uint64_t age = fg_sub_capped(fg_clock_ns(CLOCK_REALTIME), file->modified + FG_STAMP_LAG);
	return fg_sub_capped(fg_clock_ns(CLOCK_MONOTONIC), age);
}

static void read_map(struct fg_jits *jits, struct fg_jit *jit)
{
	/* Another tool's recording is over, and nothing tells where in it a line belongs. */
	jit->read_at = jits->recorded ? UINT64_MAX : fg_clock_ns(CLOCK_MONOTONIC);
	FG_AUTO_FOREIGN struct fg_foreign file;
	jit->failure = fg_jit_process_open_map(&jit->process, &file);
	if (jit->failure == ETIME) {
		fg_jit_map_pass_over(&jit->map, &file);
		jit->revision++;
	}
	/* A map that has been deleted is still good. */
	if (jit->failure == ENOENT && jit->map.file.open) {
		file = jit->map.file;
		jit->map.file.open = false;
		fg_foreign_update(&file);
	}
	if (!file.open)
		return;
	struct fg_jit_news news = fg_jit_map_read(&jit->map, &file);
	if (!news.any)
		return;
	news.belated |= jits->recorded != NULL;
	/* Lines that are still unsure stay so: a flush may read ahead of the samples. */
	jit->unsure_from = fg_min(jit->unsure_from, news.from);
	jit->unsure_until = jits->recorded ? UINT64_MAX : written_by(&jit->map.file);
	jit->revision++;
	review(jits, jit, news);
}

static void settle(struct fg_jit *jit, uint64_t time)
{
	if (jit->unsure_from == UINT64_MAX || time <= jit->unsure_until)
		return;
	jit->unsure_from = UINT64_MAX;
	jit->revision++;
}

/*
 * Samples are handled in order of time, a little after they were taken. A reading that is later
 * than a sample has every line that was written before it, and perhaps some that were written
 * after.
 */
static void catch_up(struct fg_jits *jits, struct fg_jit *jit, uint64_t time)
{
	settle(jit, time);
	if (jit->read_at && time <= jit->read_at)
		return;
	read_map(jits, jit);
	settle(jit, time);
}

static void look_up(struct fg_jits *jits, struct fg_jit *jit, struct sampled *sampled)
{
	sampled->revision = jit->revision;
	const struct fg_jit_entry *entry =
		fg_jit_map_find(&jit->map, sampled->address, jit->unsure_from, &sampled->ambiguous);
	if (sampled->ambiguous) {
		set_unusable(jits, jit, &samples_of(jits, jit)->reuse, FG_UNUSABLE_JIT_REUSED);
		return;
	}
	if (!sampled->location ||
	    (sampled->named && (!entry || entry->name_hash != sampled->name_hash))) {
		uint32_t binary = binary_for(jits, jit, sampled->locations++);
		sampled->location = fg_profile_location(jits->profile, FG_LOCATION_JIT, binary,
							sampled->address);
		sampled->named = false;
	}
	if (entry && !sampled->named)
		give_name(jits, jit, sampled, entry);
}

uint32_t fg_jits_locate(struct fg_jits *jits, struct fg_jit *jit, uint64_t address, uint64_t time)
{
	activate(jits, jit);
	catch_up(jits, jit, time);
	struct samples *samples = samples_of(jits, jit);
	uint64_t number = fg_map_get(&samples->sampled_at, address);
	if (!number) {
		fg_vec_push(&samples->sampled,
			    (struct sampled){ address, .revision = jit->revision - 1 });
		fg_map_put(&samples->sampled_at, address, number = samples->sampled.len);
	}
	struct sampled *sampled = &samples->sampled.items[number - 1];
	if (sampled->revision != jit->revision)
		look_up(jits, jit, sampled);
	if (!sampled->ambiguous)
		return sampled->location;
	/* No code is at this address, so this location never gets a name. */
	return fg_profile_location(jits->profile, FG_LOCATION_JIT, binary_for(jits, jit, 0),
				   FG_NAMED_FRAME - 1);
}

static void note_unusable(struct fg_jits *jits, struct fg_jit *jit)
{
	struct samples *samples = samples_of(jits, jit);
	int failure = jit->failure;
	enum fg_unusable_reason kind = FG_UNUSABLE_JIT_REFUSED;
	if (!failure || failure == ENOENT || failure == ENODATA)
		kind = jit->map.cut ? FG_UNUSABLE_JIT_CUT : FG_UNUSABLE_NONE;
	else if (failure == ETIME)
		kind = FG_UNUSABLE_JIT_STALE;
	else if (fg_lacks_descriptor(failure))
		kind = FG_UNUSABLE_DESCRIPTORS;
	bool needed = false;
	for (size_t i = 0; kind != FG_UNUSABLE_NONE && !needed && i < samples->sampled.len; i++)
		needed = !samples->sampled.items[i].named;
	set_unusable(jits, jit, &samples->unusable, needed ? kind : FG_UNUSABLE_NONE);
}

static void forget_addresses(struct samples *samples)
{
	fg_vec_deinit(&samples->binaries);
	fg_vec_deinit(&samples->sampled);
	fg_map_deinit(&samples->sampled_at);
}

static void retire(struct fg_jit *jit)
{
	jit->active = false;
	jit->process.not_after = fg_min(jit->process.not_after, fg_clock_ns(CLOCK_REALTIME));
	fg_jit_process_deinit(&jit->process);
	fg_jit_map_deinit(&jit->map);
	jit->read_at = 0;
}

void fg_jits_refresh(struct fg_jits *jits)
{
	fg_vec_each(each, &jits->active) {
		struct fg_jit *jit = *each;
		if (!jits->recorded)
			fg_jit_process_update(&jit->process);
		if (!samples_of(jits, jit)->sampled.len)
			continue;
		read_map(jits, jit);
		note_unusable(jits, jit);
	}
}

void fg_jit_keep(struct fg_jit *jit)
{
	jit->kept = true;
}

void fg_jits_release(struct fg_jits *jits)
{
	size_t count = 0;
	fg_vec_each(each, &jits->active) {
		struct fg_jit *jit = *each;
		if (jit->kept) {
			jits->active.items[count++] = jit;
		} else {
			retire(jit);
			forget_addresses(samples_of(jits, jit));
		}
		jit->kept = false;
	}
	jits->active.len = count;
}

void fg_jits_remove(struct fg_jits *jits, struct fg_jit *jit)
{
	size_t count = 0;
	fg_vec_each(each, &jits->active)
		if (*each != jit)
			jits->active.items[count++] = *each;
	jits->active.len = count;
	retire(jit);
	free(jit->program);
	free(jit);
}

void fg_jits_deinit(struct fg_jits *jits)
{
	fg_vec_deinit(&jits->active);
}

void fg_jit_rows_deinit(struct fg_jit_rows *rows)
{
	fg_map_each(slot, &rows->by_jit) {
		forget_addresses(fg_map_slot_pointer(slot));
		free(fg_map_slot_pointer(slot));
	}
	fg_map_deinit(&rows->by_jit);
}
