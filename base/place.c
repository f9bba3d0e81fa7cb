#include <errno.h>
#include <fcntl.h>
#include <fgtrace/base/place.h>
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MOST_LINKS 40

/* Each step starts from a descriptor, so nothing can be swapped between its check and its use. */
struct way {
	int here;
	bool shared; /* it has led through a directory that anyone can write to */
	unsigned links;
	char *path, *rest;
};

static bool id_from_environment(const char *name, uint32_t *id)
{
	uint64_t number = 0;
	FG_AUTO_ERROR struct fg_error *error =
		fg_parse_number(getenv(name) ?: "", 0, INT32_MAX, &number);
	*id = (uint32_t)number;
	return !error;
}

bool fg_sudo_caller(uint32_t *uid, uint32_t *gid)
{
	return geteuid() == 0 && id_from_environment("SUDO_UID", uid) &&
	       id_from_environment("SUDO_GID", gid);
}

static bool is_trusted(uid_t owner)
{
	uint32_t uid;
	uint32_t gid;
	return !owner || owner == geteuid() || (fg_sudo_caller(&uid, &gid) && owner == uid);
}

static struct fg_error *failed(int errnum)
{
	struct fg_error *error = fg_error_os(errnum, "%s", "");
	free(error->message);
	error->message = fg_strdup(strerror(errnum));
	return error;
}

/* Takes what open() has returned. */
static struct fg_error *move_to(struct way *way, int fd)
{
	fg_close_at(&way->here);
	way->here = fd;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return failed(errno);
	way->shared |= S_ISDIR(status.st_mode) && status.st_mode & S_IWOTH;
	return NULL;
}

static struct fg_error *follow(struct way *way, int link, const char *name, uid_t owner)
{
	if (way->shared && !is_trusted(owner))
		return fg_error_advise(
			fg_error_new(FG_ERROR_FAILURE,
				     "'%s' is a symbolic link that another user (uid %u) has laid "
				     "in a shared directory",
				     name, owner),
			"choose another place, or name the link's target if you trust it");
	/* The text of a link such as /proc/PID/root does not tell where it leads. */
	struct statfs system;
	if (fstatfs(way->here, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
		return move_to(way, openat(way->here, name, O_PATH | O_CLOEXEC));
	char target[PATH_MAX];
	ssize_t size = readlinkat(link, "", target, sizeof(target));
	if (size <= 0 || ++way->links > MOST_LINKS)
		return failed(ELOOP);
	way->rest = fg_format("%.*s/%s", (int)size, target, way->rest ?: "");
	free(way->path);
	way->path = way->rest;
	return target[0] == '/' ? move_to(way, open("/", O_PATH | O_CLOEXEC)) : NULL;
}

static struct fg_error *step(struct way *way, const char *name)
{
	/* Only a directory that is asked for as one is mounted on demand. */
	int fd = openat(way->here, name, O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0 || errno != ENOTDIR)
		return move_to(way, fd);
	FG_AUTO_CLOSE int other = openat(way->here, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (other < 0 || fstat(other, &status) != 0)
		return failed(errno);
	if (S_ISLNK(status.st_mode))
		return follow(way, other, name, status.st_uid);
	return move_to(way, fcntl(other, F_DUPFD_CLOEXEC, 0));
}

struct fg_error *fg_place_find(const char *path, int *fd)
{
	struct way way = { -1, .path = fg_strdup(path) };
	way.rest = way.path;
	struct fg_error *error = move_to(&way, open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC));
	while (way.rest && !error) {
		const char *name = strsep(&way.rest, "/");
		error = *name ? step(&way, name) : NULL;
	}
	free(way.path);
	if (error)
		fg_close_at(&way.here);
	*fd = way.here;
	return error;
}

struct fg_error *fg_place_find_parent(const char *path, int *fd)
{
	FG_AUTO_FREE char *parent = fg_strndup(path, (size_t)(fg_base_name(path) - path));
	return fg_place_find(parent, fd);
}

struct fg_error *fg_place_read(const char *path, int *fd)
{
	*fd = -1;
	FG_AUTO_CLOSE int place = -1;
	FG_TRY(fg_place_find(path, &place));
	*fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat found;
	struct stat opened;
	if (*fd < 0)
		return failed(errno);
	if (fstat(place, &found) == 0 && fstat(*fd, &opened) == 0 &&
	    found.st_dev == opened.st_dev && found.st_ino == opened.st_ino)
		return NULL;
	fg_close_at(fd);
	return failed(ESTALE);
}

bool fg_place_remove(const char *path, int flags)
{
	FG_AUTO_CLOSE int parent = -1;
	FG_AUTO_ERROR struct fg_error *error = fg_place_find_parent(path, &parent);
	return !error && unlinkat(parent, fg_base_name(path), flags) == 0;
}
