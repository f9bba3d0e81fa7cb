#include "user_reads.h"
#include <fgtrace/base/file.h>
#include <stdlib.h>
#include <string.h>

#define VERSION(major, minor, patch) ((uint64_t)(major) << 32 | (uint64_t)(minor) << 16 | (patch))

static uint64_t parse_version(const char *text)
{
	uint64_t version = 0;
	char *rest = (char *)text;
	for (int shift = 32; shift >= 0; shift -= 16) {
		version |= fg_min(strtoull(rest, &rest, 10), UINT16_MAX) << shift;
		if (*rest++ != '.')
			break;
	}
	return version;
}

/* Debian and Ubuntu call every kernel of a series X.Y.0, and give its upstream version elsewhere.
 */
static uint64_t upstream_version(const char *proc, const char *release)
{
	uint64_t version = parse_version(release);
	FG_AUTO_FREE char *ubuntu = fg_read_text("%s/version_signature", proc);
	FG_AUTO_FREE char *built = fg_read_text("%s/sys/kernel/version", proc);
	const char *told = ubuntu ? strrchr(ubuntu, ' ') : NULL;
	if (!told && built && strstr(built, " Debian "))
		told = strstr(built, " Debian ") + strlen(" Debian");
	uint64_t upstream = told ? parse_version(told + 1) : 0;
	return upstream >> 16 == version >> 16 ? upstream : version;
}

bool fg_bpf_may_read_user(const char *proc)
{
	FG_AUTO_FREE char *release = fg_read_text("%s/sys/kernel/osrelease", proc);
	uint64_t version = release ? upstream_version(proc, release) : 0;
	/* RHEL 9 calls its kernel 5.14, but has taken much of the code of those series. */
	if (!version || (version < VERSION(5, 19, 0) && strstr(release, ".el9")))
		return false;
	return version < VERSION(5, 19, 0) || version >= VERSION(6, 3, 10) ||
	       (version >= VERSION(6, 1, 36) && version < VERSION(6, 2, 0));
}
