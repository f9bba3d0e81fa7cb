#include "foreign.h"
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

#define MOST_LINKS 40
#define MOST_DEPTH 128
#define BCACHEFS_MAGIC 0xca451a4e

/* ".." goes back along the way that was taken, so a directory that moves cannot lead outside. */
struct walk {
	int trail[MOST_DEPTH];
	size_t depth;
	unsigned links;
	char *path;
	char *rest;
};

static void go_back(struct walk *walk, size_t depth)
{
	while (walk->depth > depth)
		fg_close_at(&walk->trail[--walk->depth]);
}

static int follow_link(struct walk *walk, int link)
{
	char target[PATH_MAX];
	ssize_t size = readlinkat(link, "", target, sizeof(target));
	if (size <= 0 || ++walk->links > MOST_LINKS)
		return ELOOP;
	if (target[0] == '/')
		go_back(walk, 0);
	char *path = fg_format("%.*s/%s", (int)size, target, walk->rest ?: "");
	free(walk->path);
	walk->path = walk->rest = path;
	return 0;
}

static int take_step(struct walk *walk, int root, const char *name)
{
	if (!*name || fg_text_equal(name, "."))
		return 0;
	if (fg_text_equal(name, "..")) {
		go_back(walk, fg_sub_capped(walk->depth, 1));
		return 0;
	}
	if (walk->depth == MOST_DEPTH)
		return ENAMETOOLONG;
	int here = walk->depth ? walk->trail[walk->depth - 1] : root;
	FG_AUTO_CLOSE int fd = openat(here, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return errno;
	if (S_ISLNK(status.st_mode))
		return follow_link(walk, fd);
	walk->trail[walk->depth++] = fd;
	fd = -1;
	return 0;
}

int fg_foreign_walk(int root, const char *path)
{
	struct walk walk = { .path = fg_strdup(path) };
	walk.rest = walk.path;
	int failure = 0;
	while (walk.rest && !failure)
		failure = take_step(&walk, root, strsep(&walk.rest, "/"));
	int fd = -1;
	if (!failure)
		fd = walk.depth ? walk.trail[--walk.depth] : fcntl(root, F_DUPFD_CLOEXEC, 0);
	go_back(&walk, 0);
	free(walk.path);
	if (failure)
		errno = failure;
	return fd;
}

static int resolve(int root, const char *path)
{
	if (root == FG_OUR_ROOT)
		return open(path, O_PATH | O_CLOEXEC);
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	/* Older seccomp policies answer EPERM; EAGAIN is a rename somewhere during a "..". */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		return fg_foreign_walk(root, path);
	return fd;
}

static uint64_t nanoseconds(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * FG_SECOND + (uint64_t)time.tv_nsec;
}

static void describe(struct fg_foreign *file, const struct stat *status)
{
	file->size = (uint64_t)status->st_size;
	file->device = status->st_dev;
	file->inode = status->st_ino;
	file->modified = nanoseconds(status->st_mtim);
	file->changed = nanoseconds(status->st_ctim);
	file->owner = status->st_uid;
}

int fg_foreign_open(struct fg_foreign *file, int root, const char *path)
{
	*file = (struct fg_foreign){ 0 };
	FG_AUTO_CLOSE int place = resolve(root, path);
	struct stat status;
	if (place < 0 || fstat(place, &status) != 0)
		return errno;
	if (!S_ISREG(status.st_mode))
		return EBADFD;
	/* That covers the files of /proc and tracefs, where opening alone can have effects. */
	if (status.st_size <= 0)
		return ENODATA;

	char again[32];
	snprintf(again, sizeof(again), "/proc/self/fd/%d", place);
	/* Without O_NONBLOCK, the holder of a lease could keep us waiting. */
	file->fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (file->fd < 0)
		return errno;
	file->open = true;
	describe(file, &status);
	return 0;
}

struct fg_foreign fg_foreign_in_memory(void *bytes, size_t size)
{
	return (struct fg_foreign){ .open = true, .fd = -1, .bytes = bytes, .size = size };
}

void fg_foreign_close(struct fg_foreign *file)
{
	if (file->open)
		fg_close_at(&file->fd);
	free(fg_steal(file->bytes));
	file->open = false;
}

bool fg_foreign_read(const struct fg_foreign *file, uint64_t offset, void *into, size_t size)
{
	if (!file->open || offset > file->size || size > file->size - offset)
		return false;
	if (file->bytes) {
		memcpy(into, file->bytes + offset, size);
		return true;
	}
	for (size_t done = 0; done < size;) {
		ssize_t got =
			pread(file->fd, (char *)into + done, size - done, (off_t)(offset + done));
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

bool fg_foreign_update(struct fg_foreign *file)
{
	if (!file->open || file->bytes)
		return file->open;
	struct stat status;
	if (fstat(file->fd, &status) != 0)
		return false;
	describe(file, &status);
	return true;
}

char *fg_foreign_path(const struct fg_foreign *file)
{
	return fg_read_link("/proc/self/fd/%d", file->fd);
}

enum fg_file_system fg_foreign_file_system(const struct fg_foreign *file)
{
	struct statfs status;
	if (fstatfs(file->fd, &status) != 0)
		return FG_FILE_SYSTEM_PLAIN;
	if (status.f_type == BTRFS_SUPER_MAGIC || status.f_type == BCACHEFS_MAGIC)
		return FG_FILE_SYSTEM_SUBVOLUMES;
	return status.f_type == OVERLAYFS_SUPER_MAGIC ? FG_FILE_SYSTEM_OVERLAY
						      : FG_FILE_SYSTEM_PLAIN;
}

Elf *fg_foreign_elf(const struct fg_foreign *file)
{
	if (!file->open || elf_version(EV_CURRENT) == EV_NONE)
		return NULL;
	return file->bytes ? elf_memory(file->bytes, file->size)
			   : elf_begin(file->fd, ELF_C_READ, NULL);
}

int fg_foreign_directory(int root, const char *path, uint64_t *key)
{
	int fd = resolve(root, path);
	if (fd < 0)
		return -1;
	struct stat status;
	if (fstat(fd, &status) != 0 || !S_ISDIR(status.st_mode)) {
		close(fd);
		errno = ENOTDIR;
		return -1;
	}
	uint64_t identity[] = { status.st_dev, status.st_ino };
	*key = XXH3_64bits(identity, sizeof(identity));
	return fd;
}

uint64_t fg_foreign_key(const char *path)
{
	uint64_t key = 0;
	int fd = fg_foreign_directory(FG_OUR_ROOT, path, &key);
	fg_close_at(&fd);
	return key;
}
