/*
 * The decoder, against records that were laid out without it.
 */
#include "collector/records/decode.h"
#include "records.h"
#include "unit.h"

#define EVERY_FIELD (PERF_SAMPLE_IDENTIFIER | ((PERF_SAMPLE_STACK_USER << 1) - 1))

static const struct stamp stamp = { 11, 12, 3, 1234567, 99 };
static const uint64_t chain[] = { PERF_CONTEXT_USER, 0x401000, 0x402000 };
static const struct perf_branch_entry calls[] = { { 0x10, 0x20 }, { 0x30, 0x40 } };
static const struct taken taken = { 0x401000, 5000, { 1, 2, 3, 4 },    chain, 3,
				    calls,    2,    "sixteen of them", 16 };
static const struct region region = { 0x1000, 0x2000, 0x3000, 77, 8, 2, "/bin/one", "abcdef" };

static struct perf_event_attr random_attr(uint64_t *seed)
{
	struct perf_event_attr attr = { .sample_id_all = 1 };
	attr.sample_type = unit_random(seed) & EVERY_FIELD;
	attr.read_format = unit_random(seed) & 31 & ~(uint64_t)PERF_FORMAT_GROUP;
	attr.branch_sample_type = unit_random(seed) & PERF_SAMPLE_BRANCH_HW_INDEX;
	attr.sample_regs_user = (unit_random(seed) & 0xffff00) | 0x80;
	attr.sample_stack_user = (uint32_t)(unit_random(seed) % 5 * 8);
	attr.mmap2 = unit_random(seed) & 1;
	attr.build_id = unit_random(seed) & 1;
	return attr;
}

static void check_stacks(const struct perf_event_attr *attr, const struct fg_perf_sample *sample)
{
	uint64_t has = attr->sample_type;
	assert_int_equal(sample->chain_size, has & PERF_SAMPLE_CALLCHAIN ? 3 : 0);
	assert_memory_equal(sample->chain, chain, sample->chain_size * sizeof(*chain));
	assert_int_equal(sample->branch_count, has & PERF_SAMPLE_BRANCH_STACK ? 2 : 0);
	assert_memory_equal(sample->branches, calls, sample->branch_count * sizeof(*calls));
	if (has & PERF_SAMPLE_RAW)
		assert_string_equal(sample->raw, "tracepoint!");
	if (has & PERF_SAMPLE_REGS_USER)
		assert_int_equal(sample->registers[0], 1007);
	size_t space = has & PERF_SAMPLE_STACK_USER ? attr->sample_stack_user : 0;
	assert_int_equal(sample->stack_space, space);
	assert_int_equal(sample->stack_size, fg_min(space, 16));
	assert_memory_equal(sample->stack, taken.stack, sample->stack_size);
}

TEST(a_sample_decodes_under_any_choice_of_fields)
{
	for (uint64_t seed = 1, round = 0; round < 3000; round++) {
		struct perf_event_attr attr = random_attr(&seed);
		uint64_t has = attr.sample_type;
		FG_AUTO_BUFFER struct fg_buffer bytes = { 0 };
		lay_sample(&bytes, &attr, stamp, &taken);
		struct fg_perf_record record;
		assert_true(fg_perf_decode(&attr, bytes.bytes, bytes.len, &record));
		assert_int_equal(record.tid, has & PERF_SAMPLE_TID ? 12 : 0);
		assert_int_equal(record.time, has & PERF_SAMPLE_TIME ? stamp.time : 0);
		assert_int_equal(record.cpu, has & PERF_SAMPLE_CPU ? 3 : 0);
		assert_int_equal(record.id,
				 has & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? 99 : 0);
		assert_int_equal(record.sample.period, has & PERF_SAMPLE_PERIOD ? 5000 : 0);
		uint64_t format = has & PERF_SAMPLE_READ ? attr.read_format : 0;
		assert_int_equal(record.sample.reading.running,
				 format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 3 : 0);
		assert_int_equal(record.sample.reading.lost, format & FORMAT_LOST ? 4 : 0);
		check_stacks(&attr, &record.sample);
	}
}

TEST(a_mapping_has_a_build_id_or_an_inode_or_neither)
{
	for (uint64_t seed = 2, round = 0; round < 200; round++) {
		struct perf_event_attr attr = random_attr(&seed);
		FG_AUTO_BUFFER struct fg_buffer bytes = { 0 };
		lay_mmap(&bytes, &attr, stamp, &region);
		struct fg_perf_record record;
		assert_true(fg_perf_decode(&attr, bytes.bytes, bytes.len, &record));
		assert_int_equal(record.pid, 11);
		assert_int_equal(record.time, attr.sample_type & PERF_SAMPLE_TIME ? stamp.time : 0);
		assert_int_equal(record.mmap.offset, 0x3000);
		assert_string_equal(record.mmap.path, "/bin/one");
		assert_int_equal(record.mmap.inode, attr.mmap2 && !attr.build_id ? 77 : 0);
		assert_int_equal(record.mmap.build_id_size, attr.mmap2 && attr.build_id ? 6 : 0);
		assert_memory_equal(record.mmap.build_id, "abcdef", record.mmap.build_id_size);
	}
}

TEST(the_flag_of_a_build_id_is_believed_only_where_one_follows)
{
	struct perf_event_attr plain = { .mmap2 = 1 };
	FG_AUTO_BUFFER struct fg_buffer leaked = { 0 };
	lay_mmap(&leaked, &plain, stamp, &region);
	((struct perf_event_header *)leaked.bytes)->misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	struct fg_perf_record record;
	assert_true(fg_perf_decode(&plain, leaked.bytes, leaked.len, &record));
	assert_int_equal(record.mmap.inode, 77);
	assert_int_equal(record.mmap.build_id_size, 0);

	FG_AUTO_BUFFER struct fg_buffer injected = { 0 };
	lay_mmap(&injected, &(struct perf_event_attr){ .mmap2 = 1, .build_id = 1 }, stamp, &region);
	assert_true(fg_perf_decode(&plain, injected.bytes, injected.len, &record));
	assert_int_equal(record.mmap.build_id_size, 6);
}

TEST(a_fork_is_about_the_child_though_the_parent_stamped_it)
{
	struct perf_event_attr attr = { .sample_type = EVERY_FIELD, .sample_id_all = 1 };
	FG_AUTO_BUFFER struct fg_buffer bytes = { 0 };
	lay_task(&bytes, &attr, stamp, PERF_RECORD_FORK, 5);
	struct fg_perf_record record;
	assert_true(fg_perf_decode(&attr, bytes.bytes, bytes.len, &record));
	assert_int_equal(record.pid, 11);
	assert_int_equal(record.tid, 12);
	assert_int_equal(record.other.tid, 5);
}

static void assert_within(const void *part, size_t part_size, const char *bytes, size_t size)
{
	size_t at = (uintptr_t)part - (uintptr_t)bytes;
	assert_true(!part_size || (at <= size && part_size <= size - at));
}

/* The copy has no byte to spare, so that a sanitizer sees a read beyond it. */
static bool decode_exactly(const struct perf_event_attr *attr, const void *from, size_t size)
{
	FG_AUTO_FREE char *bytes = fg_memdup(from, size);
	struct fg_perf_record record;
	if (!fg_perf_decode(attr, bytes, size, &record))
		return false;
	const struct fg_perf_sample *sample = &record.sample;
	if (record.type == PERF_RECORD_SAMPLE) {
		assert_within(sample->chain, sample->chain_size * 8, bytes, size);
		assert_within(sample->branches, sample->branch_count * 24, bytes, size);
		assert_within(sample->raw, sample->raw_size, bytes, size);
		assert_within(sample->stack, sample->stack_size, bytes, size);
	} else if (record.type == PERF_RECORD_MMAP2) {
		assert_within(record.mmap.path, strlen(record.mmap.path) + 1, bytes, size);
		assert_within(record.mmap.build_id, record.mmap.build_id_size, bytes, size);
	}
	return true;
}

TEST(a_cut_or_damaged_record_is_never_read_beyond_its_end)
{
	for (uint64_t seed = 3, round = 0; round < 600; round++) {
		struct perf_event_attr attr = random_attr(&seed);
		FG_AUTO_BUFFER struct fg_buffer bytes = { 0 };
		if (round % 3 == 0)
			lay_sample(&bytes, &attr, stamp, &taken);
		else if (round % 3 == 1)
			lay_mmap(&bytes, &attr, stamp, &region);
		else
			lay_comm(&bytes, &attr, stamp, "7 bytes", true);
		for (size_t size = 1; size < bytes.len; size++) {
			bool fits = decode_exactly(&attr, bytes.bytes, size);
			/* A path is followed by padding, which may be cut unnoticed. */
			assert_true(!fits || (round % 3 == 1 && bytes.len - size < 8));
		}
		for (int damage = 0; damage < 20; damage++) {
			bytes.bytes[unit_random(&seed) % bytes.len] = (char)unit_random(&seed);
			decode_exactly(&attr, bytes.bytes, bytes.len);
		}
	}
}

RUN_TESTS(cmocka_unit_test(a_sample_decodes_under_any_choice_of_fields),
	  cmocka_unit_test(a_mapping_has_a_build_id_or_an_inode_or_neither),
	  cmocka_unit_test(the_flag_of_a_build_id_is_believed_only_where_one_follows),
	  cmocka_unit_test(a_fork_is_about_the_child_though_the_parent_stamped_it),
	  cmocka_unit_test(a_cut_or_damaged_record_is_never_read_beyond_its_end))
