#include "collector/sched/formats.h"
#include "rig.h"
#include <dirent.h>
#include <string.h>

#define COMMON_FIELDS                                                                              \
	"format:\n"                                                                                \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n\n"

#define SWITCH_FIELDS                                                                              \
	"name: sched_switch\nID: 300\n" COMMON_FIELDS                                              \
	"\tfield:int next_pid;\toffset:4;\tsize:4;\tsigned:1;\n"                                   \
	"\tfield:int prev_pid;\toffset:8;\tsize:4;\tsigned:1;\n"                                   \
	"\tfield:int prev_state;\toffset:12;\tsize:4;\tsigned:1;\n\n"

/* No kernel has these bits, so only reading the format can give the right states. */
static const char switch_format[] = SWITCH_FIELDS
	"print fmt: \"prev_state=%s%s Next+\", REC->prev_state & 63 ? "
	"__print_flags(REC->prev_state & 63, \"|\", { 1, \"S\" }, { 2, \"Z\" }, { 4, \"D\" }, "
	"{ 8, \"N\" }, { 16, \"T\" }, { 32, \"K\" }) : \"R\", REC->prev_state & 64 ? \"+\" : \"\"\n";

struct kernel {
	char *directory; /* if it is made up */
	struct fg_tracefs *tracefs;
	struct fg_sched_formats formats;
};

static void add_waking(const char *directory, const char *name, int id)
{
	FG_AUTO_FREE char *path = fg_format("events/sched/%s/format", name);
	FG_AUTO_FREE char *text = fg_format("name: %s\nID: %d\n" COMMON_FIELDS
					    "\tfield:int pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
					    "print fmt: \"pid=%%d\", REC->pid\n",
					    name, id);
	unit_write_text(directory, path, text);
}

/* With 0 tracepoints for wakings, the older 1, or both. */
static struct fg_error *make_up(struct kernel *kernel, const char *format, int wakings)
{
	*kernel = (struct kernel){ unit_make_directory() };
	if (format)
		unit_write_text(kernel->directory, "events/sched/sched_switch/format", format);
	if (wakings > 0)
		add_waking(kernel->directory, "sched_wakeup", 301);
	if (wakings > 1)
		add_waking(kernel->directory, "sched_waking", 302);
	kernel->tracefs = fg_tracefs_create(kernel->directory);
	return fg_sched_formats_init(&kernel->formats, kernel->tracefs);
}

static void kernel_deinit(struct kernel *kernel)
{
	fg_sched_formats_deinit(&kernel->formats);
	fg_tracefs_destroy(kernel->tracefs);
	if (kernel->directory)
		unit_remove_directory(kernel->directory);
}

static void put(uint8_t *raw, const struct tep_format_field *field, uint64_t value)
{
	memcpy(raw + field->offset, &value, (size_t)field->size);
}

/* It is read twice, as the second answer comes from a cache. */
static void assert_state(struct kernel *kernel, uint64_t value, enum fg_state wanted)
{
	uint8_t raw[128] = { 0 };
	put(raw, kernel->formats.prev_pid, 70001);
	put(raw, kernel->formats.next_pid, 70002);
	put(raw, kernel->formats.prev_state, value);
	for (int i = 0; i < 2; i++) {
		struct fg_switch_fields fields;
		assert_true(fg_sched_read_switch(&kernel->formats, raw, sizeof(raw), &fields));
		assert_int_equal(fields.prev_pid, 70001);
		assert_int_equal(fields.next_pid, 70002);
		assert_int_equal(fields.state, wanted);
	}
}

static void assert_wakings_are_read(const struct kernel *kernel)
{
	for (unsigned flag = 1; flag <= 0x20; flag *= 2) {
		uint8_t raw[128] = { [2] = (uint8_t)flag };
		put(raw, kernel->formats.woken_pid, 70003);
		struct fg_waking_fields fields;
		assert_true(fg_sched_read_waking(&kernel->formats, raw, sizeof(raw), &fields));
		assert_int_equal(fields.pid, 70003);
		assert_int_equal(fields.context, flag == 0x08	? FG_IN_HARD_INTERRUPT
						 : flag == 0x10 ? FG_IN_SOFT_INTERRUPT
								: FG_IN_TASK);
	}
}

TEST(states_are_read_by_the_letters_of_the_kernels_own_format)
{
	struct kernel kernel;
	assert_ok(make_up(&kernel, switch_format, 2));
	assert_state(&kernel, 0, RUNNABLE);
	assert_state(&kernel, 1, SLEEPING);
	assert_state(&kernel, 2, UNKNOWN);
	assert_state(&kernel, 4, UNINTERRUPTIBLE);
	assert_state(&kernel, 4 | 8, SLEEPING);
	assert_state(&kernel, 4 | 32, UNINTERRUPTIBLE);
	assert_state(&kernel, 16 | 32, STOPPED);
	assert_state(&kernel, 64, RUNNABLE);
	assert_state(&kernel, 64 | 4, RUNNABLE);
	kernel_deinit(&kernel);
}

TEST(wakings_come_from_the_best_tracepoint_that_there_is)
{
	for (int wakings = 1; wakings <= 2; wakings++) {
		struct kernel kernel;
		assert_ok(make_up(&kernel, switch_format, wakings));
		assert_int_equal(kernel.formats.waking->id, 300 + wakings);
		assert_wakings_are_read(&kernel);
		kernel_deinit(&kernel);
	}
}

TEST(a_kernel_without_wakings_is_usable)
{
	struct kernel kernel;
	assert_ok(make_up(&kernel, switch_format, 0));
	assert_null(kernel.formats.waking);
	uint8_t raw[16] = { 0 };
	struct fg_waking_fields fields;
	assert_false(fg_sched_read_waking(&kernel.formats, raw, sizeof(raw), &fields));
	kernel_deinit(&kernel);
}

TEST(a_kernel_without_switches_or_with_unreadable_states_is_refused)
{
	struct kernel kernel;
	assert_fails(make_up(&kernel, NULL, 2), "CONFIG_EVENT_TRACING");
	kernel_deinit(&kernel);
	assert_fails(make_up(&kernel,
			     SWITCH_FIELDS "print fmt: \"prev_state=%d\", REC->prev_state\n", 2),
		     "cannot be read");
	kernel_deinit(&kernel);
}

TEST(short_records_are_refused)
{
	struct kernel kernel;
	assert_ok(make_up(&kernel, switch_format, 2));
	uint8_t raw[16] = { 0 };
	for (size_t size = 0; size <= sizeof(raw); size++) {
		struct fg_switch_fields switched;
		struct fg_waking_fields woken;
		assert_int_equal(fg_sched_read_switch(&kernel.formats, raw, size, &switched),
				 size >= 16);
		assert_int_equal(fg_sched_read_waking(&kernel.formats, raw, size, &woken),
				 size >= 8);
	}
	kernel_deinit(&kernel);
}

/* The values of prev_state. Kernels before 4.2 have no idle state. */
struct family {
	uint64_t killable, idle, stopped, traced, preempted, dead;
	const char *folders[5]; /* parts of their names */
};

static const struct family families[] = {
	{ 0x82, 0, 0x84, 0x88, 0x200, 0x40, { "_3.4." } },
	{ 0x82, 0, 0x84, 0x88, 0x400, 0x40, { "_3.10.", "trappy" } },
	{ 0x82, 0x402, 0x84, 0x88, 0x800, 0x40, { "_4.4.", "simpleperf" } },
	{ 0x82, 0x402, 0x84, 0x88, 0x1000, 0x40, { "gpuvis", "schedviz" } },
	{ 0x02, 0x80, 0x04, 0x08, 0x100, 0x10, { "_5.10.", "linuxtracepoints", "perfparser" } },
};

static const struct family *family_of(const char *folder)
{
	fg_array_each(family, families)
		for (const char *const *part = family->folders; *part; part++)
			if (strstr(folder, *part))
				return family;
	return NULL;
}

static void check_real_kernel(const char *path, const struct family *family)
{
	struct kernel kernel = { .tracefs = fg_tracefs_create(path) };
	assert_ok(fg_sched_formats_init(&kernel.formats, kernel.tracefs));
	assert_state(&kernel, 0, RUNNABLE);
	assert_state(&kernel, 1, SLEEPING);
	assert_state(&kernel, 2, UNINTERRUPTIBLE);
	assert_state(&kernel, 0x20, UNKNOWN);
	assert_state(&kernel, family->killable, UNINTERRUPTIBLE);
	if (family->idle)
		assert_state(&kernel, family->idle, SLEEPING);
	assert_state(&kernel, family->stopped, STOPPED);
	assert_state(&kernel, family->traced, STOPPED);
	assert_state(&kernel, family->preempted, RUNNABLE);
	assert_state(&kernel, family->dead, UNKNOWN);
	if (kernel.formats.waking)
		assert_wakings_are_read(&kernel);
	kernel_deinit(&kernel);
}

TEST(the_formats_of_real_kernels_give_the_right_states)
{
	const char *corpus = getenv("FGTRACE_CORPUS");
	if (!corpus)
		skip_because("FGTRACE_CORPUS is not set");
	FG_AUTO_FREE char *root = fg_format("%s/tracefs-formats", corpus);
	DIR *folders = opendir(root);
	size_t checked = 0;
	for (const struct dirent *entry; folders && (entry = readdir(folders));) {
		if (entry->d_name[0] == '.')
			continue;
		print_message("# %s\n", entry->d_name);
		FG_AUTO_FREE char *path = fg_format("%s/%s", root, entry->d_name);
		const struct family *family = family_of(entry->d_name);
		assert_non_null(family);
		if (family)
			check_real_kernel(path, family);
		checked++;
	}
	if (folders)
		closedir(folders);
	assert_true(checked >= FG_COUNT(families));
}

RUN_TESTS(cmocka_unit_test(states_are_read_by_the_letters_of_the_kernels_own_format),
	  cmocka_unit_test(wakings_come_from_the_best_tracepoint_that_there_is),
	  cmocka_unit_test(a_kernel_without_wakings_is_usable),
	  cmocka_unit_test(a_kernel_without_switches_or_with_unreadable_states_is_refused),
	  cmocka_unit_test(short_records_are_refused),
	  cmocka_unit_test(the_formats_of_real_kernels_give_the_right_states))
