#include "host.h"

static const char disk_fields[] =
	"\tfield:unsigned int dev;\toffset:8;\tsize:4;\tsigned:0;\n"
	"\tfield:unsigned int bytes;\toffset:12;\tsize:4;\tsigned:0;\n"
	"\tfield:int result;\toffset:16;\tsize:4;\tsigned:1;\n"
	"\tfield:unsigned int flags;\toffset:20;\tsize:4;\tsigned:0;\n"
	"\tfield:unsigned int kind;\toffset:24;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:28;\tsize:4;\tsigned:0;\n"
	"\tfield:char rwbs[8];\toffset:32;\tsize:8;\tsigned:0;\n"
	"\tfield:void * buffer;\toffset:40;\tsize:8;\tsigned:0;\n\n"
	"print fmt: \"%d,%d 100%% bytes=0x%x error=%d result=%d flags=%s kind=%u [%s] %s %s\", "
	"REC->dev >> 20, REC->dev & 0xfffff, REC->bytes, REC->result < 0 ? REC->result : 0, "
	"REC->result, REC->flags ? __print_flags(REC->flags, \"|\", { 1, \"SYNC\" }, "
	"{ 4, \"A,B\" }) : \"none\", REC->kind, __print_symbolic(REC->kind, { 0, \"DATA\" }, "
	"{ 1, \"META\" }), __get_str(path), REC->rwbs\n";
static const char syscall_fields[] = "\tfield:long id;\toffset:8;\tsize:8;\tsigned:1;\n\n"
				     "print fmt: \"NR %ld\", REC->id\n";

static void add_tracepoint(const char *directory, const char *system, const char *name, int id,
			   const char *fields)
{
	FG_AUTO_FREE char *enable = fg_format("events/%s/enable", system);
	FG_AUTO_FREE char *path = fg_format("events/%s/%s/format", system, name);
	FG_AUTO_FREE char *format =
		fg_format("name: %s\nID: %d\nformat:\n"
			  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n%s",
			  name, id, fields);
	unit_write_text(directory, enable, "0\n");
	unit_write_text(directory, path, format);
}

/* `files` is PATH=TEXT, with spaces between them. */
static void add_pmu(const char *directory, const char *pmu, const char *files)
{
	FG_AUTO_WORDS struct fg_words each = { 0 };
	fg_words_split(&each, files, ' ');
	fg_vec_each(file, &each) {
		char *text = *file;
		FG_AUTO_FREE char *path =
			fg_format("bus/event_source/devices/%s/%s", pmu, strsep(&text, "="));
		FG_AUTO_FREE char *line = fg_format("%s\n", text);
		unit_write_text(directory, path, line);
	}
}

#define X86                                                                                        \
	"format/umask=config:8-15 format/edge=config:18 format/inv=config:23 format/cmask=config:24-31 "
#define INTEL_CORE                                                                                 \
	X86 "format/event=config:0-7 format/ldlat=config1:0-15 format/offcore_rsp=config1:0-63 events/cpu-cycles=event=0x3c "

static const struct {
	enum processor processor;
	const char *pmu, *files;
} pmus[] = {
	{ INTEL, "cpu", INTEL_CORE "type=4 events/mem-loads=event=0xcd,umask=0x1,ldlat=3" },
	{ INTEL, "uncore_imc_0",
	  "type=14 cpumask=0 format/event=config:0-7 events/cas_count_read=event=4 events/cas_count_read.unit=MiB" },
	{ HYBRID, "cpu_core",
	  INTEL_CORE
	  "type=4 cpus=0-3 events/slots=event=0x00,umask=0x4 events/mem-loads=event=0xcd,umask=0x1,ldlat=3" },
	{ HYBRID, "cpu_atom",
	  INTEL_CORE "type=10 cpus=4-5 events/mem-loads=event=0xd0,umask=0x5,ldlat=3" },
	{ AMD, "cpu", X86 "type=4 format/event=config:0-7,32-35 events/cpu-cycles=event=0x76" },
	{ AMD, "ibs_op", "type=11 format/cnt_ctl=config:19" },
	{ ARM64, "armv8_pmuv3_0",
	  "type=8 cpus=0-7 format/event=config:0-15 format/long=config1:0 events/l1d_cache_refill=event=0x0003" },
};

struct host host_make(enum processor processor)
{
	struct host host = { unit_make_directory() };
	add_tracepoint(host.directory, "disk", "issue", 7, disk_fields);
	add_tracepoint(host.directory, "disk", "done", 8, disk_fields);
	add_tracepoint(host.directory, "raw_syscalls", "sys_enter", 9, syscall_fields);
	add_pmu(host.directory, "uprobe", "type=6");
	fg_array_each(row, pmus)
		if (row->processor == processor)
			add_pmu(host.directory, row->pmu, row->files);
	host.tracefs = fg_tracefs_create(host.directory);
	host.specs.sys = host.directory;
	return host;
}

void host_deinit(struct host *host)
{
	fg_event_specs_deinit(&host->specs);
	fg_tracefs_destroy(host->tracefs);
	unit_remove_directory(host->directory);
}

struct fg_error *host_parse(struct host *host, const char *text)
{
	fg_event_specs_deinit(&host->specs);
	return fg_event_specs_parse(&host->specs, text, host->tracefs);
}
