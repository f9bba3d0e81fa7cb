#include "unit.h"
#include <fcntl.h>
#include <fgtrace/base/units.h>
#include <fgtrace/collector/system.h>
#include <fgtrace/profile/formats.h>
#include <fgtrace/profile/input.h>

/* Each number in a file is written once, and stands for 1 and then 2 times itself. */
static const char *const growing[][2] = {
	{ "stat", "cpu  #9 #9 #9 #9\ncpu0 #10 #1 #20 #30 #4 #2 #3 #7 #0 #0\ncpu1 #0 #0 #0 #100\n"
		  "intr #5\nctxt #700\nprocesses #12\n" },
	{ "pressure/io", "some avg10=0.00 total=#2500\nfull avg10=0.00 total=#1\n" },
	{ "vmstat", "pgfault #50\npgscan_kswapd_dma #1\npgscan_kswapd_normal #2\npgscan_direct #4\n"
		    "pgscan_direct_throttle #99\npgscan_anon #99\nworkingset_refault_anon #5\n"
		    "workingset_refault_file #6\npswpout #8\noom_kill #1\n" },
	{ "meminfo", "MemTotal:  #100 kB\nMemFree: #1 kB\nMemAvailable:  #30 kB\n" },
	{ "diskstats", " 8  0 sda #10 #0 #8 #30 #5 #0 #2 #20 #0 #40 #0\n"
		       " 8  1 sda1 #10 #0 #8 #30 #5 #0 #2 #20 #0 #40 #0\n" },
	{ "block/sda/size", "#1" },
	{ "self/net/snmp", "Ip: A\nIp: #1\nTcp: MaxConn OutSegs RetransSegs\nTcp: -1 #900 #9\n"
			   "Udp: InErrors RcvbufErrors\nUdp: #99 #3\n"
			   "UdpLite: InErrors RcvbufErrors\nUdpLite: #99 #99\n" },
	{ "self/net/snmp6", "Udp6RcvbufErrors                \t#4\n" },
	{ "self/net/netstat", "TcpExt: ListenOverflows ListenDrops\nTcpExt: #99 #6\n" },
	{ "self/net/dev", "Inter-| Receive\n face |bytes\n"
			  "  eth0:#99 #10 #1 #99 #2 #0 #0 #0 #99 #20 #3 #4 #0 #0 #0 #0\n" },
	{ "v1/pod/cpu.stat", "nr_periods #10\nnr_throttled #8\nthrottled_time #5000\n" },
	{ "v2/cpu.stat", "nr_periods #20\nnr_throttled #16\nthrottled_usec #7\n" },
	{ "v2/app/memory.events", "low #99\nhigh #2\nmax #3\n" },
};

static void write_host(const char *directory, unsigned times)
{
	fg_array_each(file, growing) {
		FG_AUTO_BUFFER struct fg_buffer text = { 0 };
		for (char *at = (char *)(*file)[1]; *at;)
			if (*at++ == '#')
				fg_buffer_printf(&text, "%lu", times * strtoul(at, &at, 10));
			else
				fg_buffer_add_char(&text, at[-1]);
		unit_write_text(directory, (*file)[0], fg_buffer_text(&text));
	}
}

static void write_limits(const char *directory)
{
	/* Version 2 is mounted from below its root, as in a container. */
	FG_AUTO_FREE char *mounts =
		fg_format("1 1 0:1 / %s/set rw - cgroup cgroup rw,cpuset\n"
			  "2 1 0:2 / %s/v1 rw shared:4 - cgroup cgroup rw,cpu,cpuacct\n"
			  "3 1 0:3 /box %s/v2 rw - cgroup2 cgroup2 rw\n",
			  directory, directory, directory);
	unit_write_text(directory, "self/mountinfo", mounts);
	unit_write_text(directory, "v1/pod/cpu.cfs_quota_us", "25000\n");
	unit_write_text(directory, "v1/pod/cpu.cfs_period_us", "100000\n");
	unit_write_text(directory, "v1/pod/app/cpu.cfs_quota_us", "-1\n");
	unit_write_text(directory, "v2/cpu.max", "150000 100000\n");
	unit_write_text(directory, "v2/app/cpu.max", "max 100000\n");
	unit_write_text(directory, "v2/app/memory.max", "max\n");
	unit_write_text(directory, "v2/app/memory.high", "4096\n");
	unit_write_text(directory, "7/task/7/status",
			"Name:\tapp\nCpus_allowed_list:\t0-1,5\nX:\n");
}

struct transcript {
	struct fg_sink sink;
	struct fg_profile profile;
	struct fg_buffer text;
};

static void transcribe(struct fg_sink *sink, struct fg_record record)
{
	struct transcript *into = fg_container_of(sink, struct transcript, sink);
	const struct fg_counter *counter = record.counter;
	if (record.kind == FG_RECORD_COUNTER && counter->value &&
	    counter->kind != FG_COUNTER_RECORDER_PID)
		fg_buffer_printf(&into->text, "%s %s %lu\n",
				 fg_profile_text(&into->profile, counter->subject),
				 fg_counter_name(counter->kind), (unsigned long)counter->value);
}

static void record_host(const char *directory, const char *path, bool limited_late)
{
	FG_AUTO(fg_profile_deinit) struct fg_profile profile;
	fg_profile_init(&profile);
	profile.header.start = profile.status.end = fg_clock_ns(CLOCK_MONOTONIC);
	struct fg_task row = { fg_profile_add_thread(&profile, &(struct fg_thread){ 7, 7 }),
			       .selected = 1 };
	row.cgroups = fg_profile_intern(&profile, "cpuset:/pod\ncpu,cpuacct:/pod/app\n:/box/app");
	uint32_t task = fg_profile_task(&profile, &row);
	FG_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	struct fg_fgt_writer *writer = fg_fgt_writer_create(&profile, fd, path);
	const struct fg_host host = { directory, directory };
	struct fg_system *system = fg_system_create(&host, &profile, fg_fgt_writer_sink(writer));
	write_limits(directory);
	if (limited_late) {
		unit_write_text(directory, "v1/pod/cpu.cfs_quota_us", "-1\n");
		unit_write_text(directory, "v2/cpu.max", "900000 100000\n");
		unit_write_text(directory, "v2/app/memory.high", "max\n");
	}
	write_host(directory, 1);
	assert_ok(fg_sink_flush(fg_system_sink(system)));
	write_limits(directory);
	write_host(directory, 2);
	fg_sink_times(fg_system_sink(system),
		      &(struct fg_thread_times){ task, 0, 100, { 50, 50 } });
	profile.status = (struct fg_status){ profile.header.start + 3600 * FG_SECOND, true };
	assert_ok(fg_sink_flush(fg_system_sink(system)));
	fg_system_destroy(system);
	fg_fgt_writer_destroy(writer);
}

static void assert_growth_comes_back(bool limited_late)
{
	char *directory = unit_make_directory();
	FG_AUTO_FREE char *path = fg_format("%s/r.fgt", directory);
	record_host(directory, path, limited_late);
	struct transcript read = { { transcribe } };
	fg_profile_init(&read.profile);
	assert_ok(fg_read_input(path, &(struct fg_reading){ &read.profile, &read.sink }));
	assert_string_equal(
		fg_buffer_text(&read.text),
		" memory_total_bytes 102400\n memory_available_bytes 30720\n"
		" switches 700\n forks 12\n"
		"0 cpu_user_ns 110000000\n0 cpu_system_ns 200000000\n0 cpu_interrupts_ns 50000000\n"
		"0 cpu_steal_ns 70000000\n0 cpu_idle_ns 300000000\n0 cpu_iowait_ns 40000000\n"
		"1 cpu_idle_ns 1000000000\n"
		" pressure_io_ns 2500000\n"
		" faults 50\n pages_scanned 7\n refaults 11\n swap_outs 8\n oom_kills 1\n"
		" memory_total_bytes 204800\n memory_available_bytes 61440\n"
		"sda disk_busy_ns 40000000\nsda disk_requests 15\nsda disk_wait_ns 50000000\n"
		"sda disk_bytes 5120\n"
		"cpu,cpuacct:/pod periods 10\ncpu,cpuacct:/pod throttled_ns 5000\n"
		"cpu,cpuacct:/pod throttled_periods 8\n"
		"cpu,cpuacct:/pod quota_ns_per_second 250000000\n"
		":/box/app limit_hits 5\n:/box/app memory_limit_bytes 4096\n"
		":/box periods 20\n:/box throttled_ns 7000\n:/box throttled_periods 16\n"
		":/box quota_ns_per_second 1500000000\n"
		" tcp_sent 900\n tcp_retransmits 9\n listen_drops 6\n udp_drops 7\n"
		" link_packets 30\n link_drops 10\n"
		"0-1,5 affinity 3\n");
	fg_buffer_deinit(&read.text);
	fg_profile_deinit(&read.profile);
	unit_remove_directory(directory);
}

TEST(what_the_hosts_files_grew_by_comes_back_from_a_recording)
{
	assert_growth_comes_back(false);
}

TEST(a_limit_that_is_set_or_changed_later_is_recorded_all_the_same)
{
	assert_growth_comes_back(true);
}

TEST(a_window_takes_its_share_of_an_amount_and_all_of_a_level)
{
	struct fg_counter amount = { 100, 200, 1000, FG_COUNTER_FAULTS };
	assert_false(fg_counter_clip(&amount, 200, 300));
	assert_true(fg_counter_clip(&amount, 120, 150));
	assert_int_equal(amount.value, 300);
	struct fg_counter kill = { 100, 200, 1, FG_COUNTER_OOM_KILLS };
	assert_true(fg_counter_clip(&kill, 0, 190));
	assert_int_equal(kill.value, 1);
	struct fg_counter level = { 100, 200, 812, FG_COUNTER_MUTEX_OWNER };
	assert_true(fg_counter_clip(&level, 120, 150));
	assert_int_equal(level.value, 812);
}

RUN_TESTS(cmocka_unit_test(a_limit_that_is_set_or_changed_later_is_recorded_all_the_same),
	  cmocka_unit_test(what_the_hosts_files_grew_by_comes_back_from_a_recording),
	  cmocka_unit_test(a_window_takes_its_share_of_an_amount_and_all_of_a_level))
