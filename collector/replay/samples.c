#include "samples.h"

#define MOST_WAITING_BYTES ((size_t)32 << 20)

void fg_samples_deinit(struct fg_samples *samples)
{
	fg_map_each(slot, &samples->waiting) {
		fg_buffer_deinit(fg_map_slot_pointer(slot));
		free(fg_map_slot_pointer(slot));
	}
	fg_map_deinit(&samples->waiting);
	fg_strings_deinit(&samples->cgroup_paths);
	fg_map_deinit(&samples->cgroup_of_id);
}

void fg_samples_add_cgroup(struct fg_samples *samples, uint64_t id, const char *path)
{
	FG_AUTO_FREE char *line = fg_format(":%s", path);
	fg_map_put(&samples->cgroup_of_id, id, fg_intern(&samples->cgroup_paths, line));
}

static void place_in_cgroup(struct fg_samples *samples, const struct fg_perf_record *record,
			    uint64_t time)
{
	uint32_t text = (uint32_t)fg_map_get(&samples->cgroup_of_id, record->sample.cgroup);
	if (!text)
		return;
	struct fg_tasks *tasks = &samples->model->tasks;
	struct fg_live_thread *thread = fg_tasks_get(tasks, record->pid, record->tid, time);
	const char *cgroups = fg_string(&samples->cgroup_paths, text);
	if (fg_text_equal(thread->cgroups, cgroups))
		return;
	free(thread->cgroups);
	thread->cgroups = fg_strdup(cgroups);
	fg_tasks_reselect(tasks, thread, time);
}

static bool is_deferred(const struct fg_perf_sample *sample)
{
	return sample->chain_size >= 2 &&
	       sample->chain[sample->chain_size - 2] == FG_CONTEXT_USER_DEFERRED;
}

/* Leaves in the sample only what makes a stack. */
static void prepare(struct fg_model *model, const struct perf_event_attr *attr,
		    struct fg_entry *entry, struct fg_perf_sample *sample)
{
	/* Other branch records are the latest jumps, and no callers. */
	if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		sample->branch_count = 0;
	/* With perf's --user-regs there are registers, but no frames to go with them. */
	if (!attr->sample_stack_user)
		sample->abi = sample->register_mask = 0;
	entry->copy_was_cut = fg_perf_copy_was_cut(sample);
	model->unwinder.leaf_alone =
		!(attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER));
	model->unwinder.kernel_alone = attr->exclude_callchain_user || is_deferred(sample);
	model->unwinder.longest_chain = attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH;
}

static void count(struct fg_samples *samples, struct fg_track *track, const struct fg_entry *taken,
		  const struct fg_perf_record *record, uint64_t weight)
{
	fg_track_name(samples->tracks, track);
	track->samples++;
	struct fg_entry entry = *taken;
	entry.desc = &track->desc;
	entry.period = track->fixed_weight ?: fg_max(weight, 1);
	struct fg_perf_record placed = *record;
	if (!(track->event->attr.sample_type & PERF_SAMPLE_CPU))
		placed.cpu = FG_UNKNOWN_CPU;
	fg_model_take_record(samples->model, &entry, &placed);
}

/* A group's leader reads all of its members, and its sample is one of each that has moved. */
static void count_members(struct fg_samples *samples, const struct fg_entry *entry,
			  const struct fg_perf_record *record)
{
	const struct fg_perf_event *leader = fg_track_of_entry(entry)->event;
	const struct fg_perf_sample *sample = &record->sample;
	size_t words = leader->attr.read_format & FG_FORMAT_LOST ? 3 : 2;
	for (size_t i = 0; i < sample->member_count; i++) {
		const uint64_t *member = sample->members + i * words;
		const struct fg_perf_event *event =
			fg_map_get_pointer(&samples->tracks->contents->event_of_id, member[1]);
		uint64_t moved = event ? fg_tracks_advance(samples->tracks, leader, member[1],
							   record->tid, member[0])
				       : 0;
		if (moved)
			count(samples, fg_track_of(samples->tracks, event), entry, record, moved);
	}
}

static void pass_on(struct fg_samples *samples, const struct fg_entry *entry,
		    const struct fg_perf_record *record)
{
	struct fg_track *track = fg_track_of_entry(entry);
	const struct perf_event_attr *attr = &track->event->attr;
	const struct fg_perf_sample *sample = &record->sample;
	if (sample->member_count && attr->read_format & PERF_FORMAT_ID)
		count_members(samples, entry, record);
	else if (attr->sample_type & PERF_SAMPLE_READ)
		count(samples, track, entry, record,
		      fg_tracks_advance(samples->tracks, track->event, record->id, record->tid,
					sample->reading.count));
	else
		count(samples, track, entry, record, sample->period);
}

/* `frames` is the record of the user's frames, or any other if there is none. */
static void pass_on_kept(struct fg_samples *samples, const struct fg_entry *kept,
			 const struct fg_perf_record *frames)
{
	const struct perf_event_attr *attr = &fg_track_of_entry(kept)->event->attr;
	const struct perf_event_header *header = (const void *)kept->record;
	struct fg_entry entry = *kept;
	struct fg_perf_record record;
	fg_perf_decode(attr, header, header->size, &record);
	record.cpu = record.cpu < FG_PERF_MOST_CPUS ? record.cpu : 0;
	struct fg_perf_sample *sample = &record.sample;
	FG_AUTO_BUFFER struct fg_buffer chain = { 0 };
	if (frames->type == FG_RECORD_CALLCHAIN_DEFERRED &&
	    frames->deferred.cookie == sample->chain[sample->chain_size - 1]) {
		uint64_t mark = (uint64_t)PERF_CONTEXT_USER;
		fg_buffer_add(&chain, sample->chain, (sample->chain_size - 2) * sizeof(mark));
		fg_buffer_add(&chain, &mark, sizeof(mark));
		fg_buffer_add(&chain, frames->deferred.chain, frames->deferred.size * sizeof(mark));
		sample->chain = (const void *)chain.bytes;
		sample->chain_size = chain.len / sizeof(mark);
	}
	prepare(samples->model, attr, &entry, sample);
	pass_on(samples, &entry, &record);
}

static void pass_on_list(struct fg_samples *samples, struct fg_buffer *list,
			 const struct fg_perf_record *frames)
{
	const struct fg_entry *end = (const void *)(list->bytes + list->len);
	for (const struct fg_entry *entry = (const void *)list->bytes; entry != end;
	     entry = fg_entry_after(entry))
		pass_on_kept(samples, entry, frames);
	samples->waiting_bytes -= list->len;
	fg_buffer_deinit(list);
	free(list);
}

void fg_samples_complete(struct fg_samples *samples, const struct fg_perf_record *record)
{
	struct fg_buffer *list = fg_map_get_pointer(&samples->waiting, record->tid);
	if (!list)
		return;
	fg_map_put(&samples->waiting, record->tid, 0);
	pass_on_list(samples, list, record);
}

void fg_samples_release(struct fg_samples *samples)
{
	fg_map_each(slot, &samples->waiting)
		pass_on_list(samples, fg_map_slot_pointer(slot), &(struct fg_perf_record){ 0 });
	fg_map_deinit(&samples->waiting);
}

static void keep(struct fg_samples *samples, const struct fg_entry *entry, const void *bytes,
		 uint32_t tid)
{
	if (samples->waiting_bytes > MOST_WAITING_BYTES)
		fg_samples_release(samples);
	struct fg_buffer *list = fg_map_get_pointer(&samples->waiting, tid);
	if (!list) {
		list = fg_new(struct fg_buffer);
		fg_map_put_pointer(&samples->waiting, tid, list);
	}
	fg_buffer_add(list, entry, sizeof(*entry));
	fg_buffer_add(list, bytes, entry->size);
	samples->waiting_bytes += sizeof(*entry) + entry->size;
}

void fg_samples_take(struct fg_samples *samples, const struct fg_entry *entry,
		     const struct fg_perf_record *record)
{
	struct fg_entry own = *entry;
	struct fg_perf_record prepared = *record;
	const struct fg_perf_sample *sample = &record->sample;
	prepare(samples->model, &fg_track_of_entry(entry)->event->attr, &own, &prepared.sample);
	samples->not_unwound +=
		sample->stack_size && !fg_unwinder_arch(&samples->model->unwinder, sample);
	place_in_cgroup(samples, record, entry->time);
	if (is_deferred(sample))
		keep(samples, entry, entry->record, record->tid);
	else
		pass_on(samples, &own, &prepared);
	fg_switches_take(samples->switches, &own, &prepared);
}
