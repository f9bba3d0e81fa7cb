/*
 * The checks of what an administrator has set: kernel symbols, lockdown, sysctls and limits.
 */
#include "../perf/attr.h"
#include "exam.h"
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/privilege.h>
#include <fgtrace/base/units.h>
#include <fgtrace/collector/collector.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#define USUAL_STACK 127
/* The least that a recording asks for on each CPU. */
#define USUAL_RING ((size_t)512 << 10)

static int64_t read_sysctl(const struct fg_exam *exam, const char *name, int64_t otherwise)
{
	return fg_read_number(otherwise, "%s/sys/kernel/%s", exam->host->proc, name);
}

static void check_kernel_symbols(const struct fg_exam *exam)
{
	if (fg_access_sees_kernel_symbols(exam->access)) {
		fg_exam_pass(exam, "kernel symbols", "/proc/kallsyms shows its addresses");
		return;
	}
	FG_AUTO_FREE char *path = fg_format("%s/kallsyms", exam->host->proc);
	const char *found = "/proc/kallsyms hides its addresses from this user";
	const char *remedy =
		fg_user_or_root("run fgtrace with sudo", "give the container CAP_SYSLOG");
	if (access(path, R_OK) != 0) {
		found = "/proc/kallsyms cannot be read";
		remedy =
			"run fgtrace where /proc is not masked, on a kernel built with CONFIG_KALLSYMS";
	} else if (read_sysctl(exam, "kptr_restrict", 0) >= 2) {
		found = "/proc/kallsyms hides its addresses from all (kernel.kptr_restrict is 2)";
		remedy = fg_user_or_root(
			"sudo sysctl kernel.kptr_restrict=1, and run fgtrace as root",
			"sysctl kernel.kptr_restrict=1");
	}
	fg_checks_add(exam->checks, "kernel symbols", FG_HEALTH_MISSING, found,
		      "all kernel functions are one frame, [kernel]", remedy);
}

static void check_lockdown(const struct fg_exam *exam)
{
	/* "none [integrity] confidentiality", where securityfs is mounted. */
	FG_AUTO_FREE char *levels = fg_read_text("%s/kernel/security/lockdown", exam->host->sys);
	if (!levels && !fg_exam_can_try(exam, "lockdown"))
		return;
	if (levels ? strstr(levels, "[confidentiality]") != NULL
		   : fg_access_is_locked_down(exam->access))
		fg_checks_add(exam->checks, "lockdown", FG_HEALTH_LIMITED,
			      "the kernel is locked down for confidentiality",
			      "no kprobes or BPF, even for root; if it was so from boot, no "
			      "tracefs or off-CPU time either",
			      FG_LOCKDOWN_REMEDY);
	else if (levels && strstr(levels, "[integrity]"))
		fg_exam_pass(exam, "lockdown", "integrity, which leaves fgtrace alone");
	else
		fg_exam_pass(exam, "lockdown", levels ? "none" : "none that hinders tracing");
}

static void check_sysctls(const struct fg_exam *exam)
{
	static const struct {
		const char *name;
		int64_t least, usual; /* 0 where another check has tried what it governs */
		const char *cost;
	} sysctls[] = {
		{ "perf_event_paranoid" },
		{ "kptr_restrict" },
		{ "perf_event_max_stack", USUAL_STACK, USUAL_STACK,
		  "deeper stacks are cut, and marked [truncated]" },
		{ "perf_event_max_sample_rate", 1000, 100000,
		  "-F cannot go higher; the kernel lowers this itself when sampling is slow" },
	};
	FG_AUTO_BUFFER struct fg_buffer sound = { 0 };
	fg_array_each(sysctl, sysctls) {
		int64_t value = read_sysctl(exam, sysctl->name, INT64_MIN);
		if (value == INT64_MIN)
			continue;
		if (!sysctl->least || value >= sysctl->least) {
			fg_buffer_add_item(&sound, ", ", sysctl->name);
			fg_buffer_printf(&sound, "=%" PRId64, value);
			continue;
		}
		FG_AUTO_FREE char *found = fg_format("kernel.%s is %" PRId64, sysctl->name, value);
		FG_AUTO_FREE char *remedy = fg_format("%ssysctl kernel.%s=%" PRId64, fg_sudo(),
						      sysctl->name, sysctl->usual);
		fg_checks_add(exam->checks, "sysctl", FG_HEALTH_LIMITED, found, sysctl->cost,
			      remedy);
	}
	if (sound.len)
		fg_exam_pass(exam, "sysctls", "%s", fg_buffer_text(&sound));
}

/* On every CPU at once, since the limit is on their sum. Returns 0, or errno. */
static int try_rings(const struct fg_exam *exam)
{
	const struct fg_access *access = exam->access;
	size_t size = USUAL_RING + (size_t)getpagesize();
	FG_AUTO_VEC FG_VEC(void *) rings = { 0 };
	int failure = 0;
	for (size_t i = 0; i < access->cpus.len && !failure; i++) {
		struct perf_event_attr attr = fg_attr_dummy(access->features);
		FG_AUTO_CLOSE int fd = fg_access_open(access, &attr, access->system_wide ? -1 : 0,
						      access->cpus.items[i]);
		void *ring = fd < 0 ? NULL : exam->host->map(exam->host, fd, size);
		if (ring)
			fg_vec_push(&rings, ring);
		else
			failure = errno;
	}
	fg_vec_each(ring, &rings)
		munmap(*ring, size);
	return failure;
}

static void check_rings(const struct fg_exam *exam)
{
	int failure = try_rings(exam);
	if (!failure) {
		fg_exam_pass(exam, "locked memory", "each CPU can have a ring of %s",
			     fg_show_bytes(USUAL_RING).text);
		return;
	}
	struct fg_error *error =
		fg_error_os(failure, "a ring of %s on each CPU", fg_show_bytes(USUAL_RING).text);
	fg_exam_fail(exam, "locked memory", FG_HEALTH_LIMITED,
		     "smaller rings lose samples in bursts, and cut stacks sooner",
		     fg_error_advise(error, "%ssysctl kernel.perf_event_mlock_kb=8196", fg_sudo()));
}

static void check_pressure(const struct fg_exam *exam)
{
	FG_AUTO_FREE char *text = fg_read_text("%s/pressure/cpu", exam->host->proc);
	if (text)
		fg_exam_pass(exam, "pressure", "/proc/pressure can be read");
	else
		fg_checks_add(exam->checks, "pressure", FG_HEALTH_MISSING,
			      "/proc/pressure cannot be read",
			      "triage has no stall times, and watch no triggers on pressure",
			      "boot with psi=1, on Linux 4.20 or later built with CONFIG_PSI");
}

void fg_exam_settings(const struct fg_exam *exam)
{
	check_kernel_symbols(exam);
	check_lockdown(exam);
	check_sysctls(exam);
	if (fg_exam_can_try(exam, "locked memory"))
		check_rings(exam);
	check_pressure(exam);
}
