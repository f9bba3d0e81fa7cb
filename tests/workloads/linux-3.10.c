/*
 * Preloaded, it refuses what perf_event_open of Linux 3.10 would, and all of BPF. What it lets
 * through is served by the real kernel, on the clock and in the records that 3.10 has.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

/* The first bit or number of each kind that came later. */
#define NEWER_FLAG 23 /* mmap2 */
#define NEWER_OPEN_FLAG PERF_FLAG_FD_CLOEXEC
#define NEWER_SAMPLE PERF_SAMPLE_IDENTIFIER
#define NEWER_FORMAT (PERF_FORMAT_GROUP << 1)
#define NEWER_BRANCH PERF_SAMPLE_BRANCH_ABORT_TX
#define NEWER_SOFTWARE PERF_COUNT_SW_DUMMY

long syscall(long number, ...);

static int refusal(const struct perf_event_attr *attr, unsigned long open_flags)
{
	for (size_t i = PERF_ATTR_SIZE_VER3; i < attr->size; i++)
		if (((const char *)attr)[i])
			return E2BIG;
	uint64_t flags;
	memcpy(&flags, (const char *)&attr->read_format + sizeof(attr->read_format), sizeof(flags));
	if (flags >> NEWER_FLAG || open_flags >= NEWER_OPEN_FLAG ||
	    attr->sample_type >= NEWER_SAMPLE || attr->read_format >= NEWER_FORMAT ||
	    attr->branch_sample_type >= NEWER_BRANCH)
		return EINVAL;
	return attr->type == PERF_TYPE_SOFTWARE && attr->config >= NEWER_SOFTWARE ? ENOENT : 0;
}

long syscall(long number, ...)
{
	va_list list;
	va_start(list, number);
	void *first = va_arg(list, void *);
	unsigned long rest[5];
	for (size_t i = 0; i < 5; i++)
		rest[i] = va_arg(list, unsigned long);
	va_end(list);
	int failure = number == SYS_bpf ? ENOSYS : 0;
	/* Its flags are passed as an int, which leaves the rest of the register undefined. */
	if (number == SYS_perf_event_open)
		failure = refusal(first, (unsigned)rest[3]);
	if (failure) {
		errno = failure;
		return -1;
	}
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
