#include <fcntl.h>
#include <fgtrace/base/memory.h>
#include <fgtrace/base/scratch.h>
#include <stdlib.h>
#include <unistd.h>

const char *fg_scratch_directory(const char *otherwise)
{
	const char *directory = getenv("TMPDIR");
	return directory && *directory ? directory : otherwise;
}

int fg_scratch_open(const char *directory)
{
	FG_AUTO_FREE char *path = fg_format("%s/fgtrace-XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}
