/*
 * Samples that a real LBR gave, through the decoder and the unwinder.
 */
#include "collector/model.h"
#include "unit.h"
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <inttypes.h>
#include <unistd.h>

#define RECORDING "perf-data/perfparser/vector_static_gcc/perf.lbr.data"
#define LOAD_ADDRESS 0x400000
#define ROOT " 2089e 1b68"

/*
 * Each sample's callers as file offsets, leaf first, as `perf script -F ip` has them. The first
 * eight were taken in execve(), and have no frame in the program.
 */
static const char *const callers[] = {
	[8] = " 17a53 1581" ROOT,
	" 15a0" ROOT,
	" 17a53 1581" ROOT,
	" 17a53 1581" ROOT,
	" 17a53 1581" ROOT,
	" 1d47 15a0" ROOT,
	" 1558" ROOT,
	" 1558" ROOT,
	"" ROOT,
	"" ROOT,
	" 1581" ROOT,
	" 156e" ROOT,
	" 1d47 15a0" ROOT,
	" 17a53 1581" ROOT,
	" 156e" ROOT,
	" 1558" ROOT,
	" 1581" ROOT,
	"" ROOT,
	" 17a53 1581" ROOT,
	" 1581" ROOT,
	" 17a53 1581" ROOT,
};

/* Takes the only attribute of a perf.data file, and returns its records. */
static struct fg_cursor open_perf_data(const struct fg_buffer *file, struct perf_event_attr *attr)
{
	struct {
		char magic[8];
		uint64_t size, attr_size, attrs_at, attrs_size, data_at, data_size;
	} header;
	assert_true(file->len > sizeof(header));
	memcpy(&header, file->bytes, sizeof(header));
	assert_memory_equal(header.magic, "PERFILE2", 8);
	assert_true(header.data_at + header.data_size <= file->len);
	memcpy(attr, file->bytes + header.attrs_at, PERF_ATTR_SIZE_VER5);
	return fg_cursor_over(file->bytes + header.data_at, header.data_size);
}

static uint64_t sampled_user_address(const struct fg_perf_sample *sample)
{
	for (size_t i = 0; i + 1 < sample->chain_size; i++)
		if (sample->chain[i] == (uint64_t)PERF_CONTEXT_USER)
			return sample->chain[i + 1];
	return 0;
}

static void check_sample(struct fg_model *model, const struct fg_perf_record *record, size_t number)
{
	const struct fg_profile *profile = model->tasks.profile;
	struct fg_process *process =
		fg_tasks_get(&model->tasks, record->pid, record->tid, record->time)->process;
	struct fg_unwound unwound =
		fg_unwind_sample(&model->unwinder, process, record, false, FG_FOR_SAMPLE);
	FG_AUTO_BUFFER struct fg_buffer found = { 0 };
	for (uint32_t at = unwound.stack; at; at = profile->stacks.items[at].parent) {
		const struct fg_location *location =
			&profile->locations.items[profile->stacks.items[at].location];
		if (location->kind == FG_LOCATION_USER)
			fg_buffer_printf(&found, " %" PRIx64, location->offset);
	}
	/* perf shows the start of the leaf's function, where this has the very address. */
	uint64_t leaf = sampled_user_address(&record->sample) - LOAD_ADDRESS;
	FG_AUTO_FREE char *expected = callers[number]
					      ? fg_format(" %" PRIx64 "%s", leaf, callers[number])
					      : fg_strdup("");
	assert_string_equal(fg_buffer_text(&found), expected);
}

static size_t replay(struct fg_model *model, const struct fg_buffer *file)
{
	struct perf_event_attr attr = { 0 };
	size_t samples = 0;
	for (struct fg_cursor data = open_perf_data(file, &attr); data.left;) {
		const struct perf_event_header *header = (const void *)data.at;
		assert_true(header->size && fg_cursor_bytes(&data, header->size));
		if (header->type != PERF_RECORD_SAMPLE && header->type != PERF_RECORD_MMAP2)
			continue;
		struct fg_perf_record record;
		assert_true(fg_perf_decode(&attr, header, header->size, &record));
		if (record.type == PERF_RECORD_SAMPLE) {
			assert_true(samples < FG_COUNT(callers));
			check_sample(model, &record, samples++);
			continue;
		}
		const struct fg_perf_mmap *mmap = &record.mmap;
		fg_tasks_get(&model->tasks, record.pid, record.tid, record.time);
		fg_tasks_map(&model->tasks,
			     &(struct fg_mapped){ .pid = record.pid,
						  .start = mmap->start,
						  .end = mmap->start + mmap->size,
						  .offset = mmap->offset,
						  .path = mmap->path,
						  .inode = mmap->inode },
			     record.time);
	}
	return samples;
}

TEST(real_lbr_samples_give_the_callers_that_perf_finds)
{
	const char *corpus = getenv("FGTRACE_CORPUS");
	if (!corpus || !*corpus)
		skip_because("FGTRACE_CORPUS is not set");
	FG_AUTO_FREE char *path = fg_format("%s/" RECORDING, corpus);
	FG_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	FG_AUTO_BUFFER struct fg_buffer file = { 0 };
	assert_int_equal(fg_read_fd(fd, 1 << 20, &file), 0);

	char *empty = unit_make_directory();
	FG_AUTO(fg_profile_deinit) struct fg_profile profile;
	fg_profile_init(&profile);
	struct fg_task_filter everything = { 0 };
	struct fg_symbols *symbols = fg_symbols_create(&profile, empty, empty);
	struct fg_model model = { .tasks = { empty, &profile, symbols, &everything } };
	fg_model_init(&model);
	assert_int_equal(replay(&model, &file), 29);
	fg_model_deinit(&model);
	fg_symbols_destroy(symbols);
	unit_remove_directory(empty);
}

RUN_TESTS(cmocka_unit_test(real_lbr_samples_give_the_callers_that_perf_finds))
