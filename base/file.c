#include <errno.h>
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/place.h>
#include <fgtrace/base/text.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process with a million mappings fits. */
#define LARGEST_KERNEL_FILE ((size_t)256 << 20)

#define FORMAT_PATH(path, format)                                                                  \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		vsnprintf(path, sizeof(path), format, args);                                       \
		va_end(args);                                                                      \
	} while (0)

int fg_read_fd(int fd, size_t limit, struct fg_buffer *into)
{
	while (limit) {
		char *room = fg_buffer_room(into, 4096);
		ssize_t got = read(fd, room, fg_min(limit, into->cap - into->len));
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got ? errno : 0;
		into->len += (size_t)got;
		limit -= (size_t)got;
	}
	return 0;
}

static char *read_text(const char *path)
{
	FG_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	FG_AUTO_BUFFER struct fg_buffer text = { 0 };
	errno = fg_read_fd(fd, LARGEST_KERNEL_FILE, &text);
	if (errno)
		return NULL;
	if (text.len && text.bytes[text.len - 1] == '\n')
		text.len--;
	return fg_buffer_take(&text);
}

char *fg_read_text(const char *path_format, ...)
{
	char path[PATH_MAX];
	FORMAT_PATH(path, path_format);
	return read_text(path);
}

int64_t fg_read_number(int64_t otherwise, const char *path_format, ...)
{
	char path[PATH_MAX];
	FORMAT_PATH(path, path_format);
	FG_AUTO_FREE char *text = read_text(path);
	if (!text)
		return otherwise;
	char *end;
	int64_t value = strtoll(text, &end, 10);
	return end == text ? otherwise : value;
}

char *fg_read_link(const char *path_format, ...)
{
	char path[PATH_MAX];
	FORMAT_PATH(path, path_format);
	char target[PATH_MAX];
	ssize_t size = readlink(path, target, sizeof(target));
	return size < 0 ? NULL : fg_strndup(target, (size_t)size);
}

const char *fg_find_field(const char *text, const char *key)
{
	size_t size = strlen(key);
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, key, size) == 0 && line[size] == ':')
			return line + size + 1 + strspn(line + size + 1, " \t");
	}
	return NULL;
}

int fg_write_all(int fd, const void *bytes, size_t size)
{
	for (const char *at = bytes; size;) {
		ssize_t written = write(fd, at, size);
		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return errno;
		at += written;
		size -= (size_t)written;
	}
	return 0;
}

/* Some file systems have no owners, and the output is good all the same: hence no error. */
static bool give_to_caller(int fd)
{
	uint32_t uid;
	uint32_t gid;
	return fg_sudo_caller(&uid, &gid) && fchown(fd, uid, gid) == 0;
}

static struct fg_error *advise(struct fg_error *error)
{
	if (error->code == FG_ERROR_PERMISSION || error->errnum == EROFS || error->errnum == ENOSPC)
		fg_error_advise(error, "choose another place with -o");
	return error;
}

static struct fg_error *cannot_write(int errnum, const char *path)
{
	return advise(fg_error_os(errnum, "cannot write %s", path));
}

/* Takes the result of finding a place. */
static struct fg_error *on_way_to(const char *path, struct fg_error *error)
{
	return error ? advise(fg_error_within(error, "cannot write %s", path)) : NULL;
}

struct fg_error *fg_new_file_open(struct fg_new_file *file, const char *path, mode_t mode)
{
	if (!*path)
		return fg_error_new(FG_ERROR_USAGE, "the name of an output is empty");
	if (fg_is_directory(path))
		return cannot_write(EISDIR, path);
	/* Publishing would put a plain file in the place of a device or a pipe. */
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fg_error_advise(fg_error_new(FG_ERROR_FAILURE,
						    "cannot write %s: it is not a regular file",
						    path),
				       "write to standard output with -o -, and redirect that");
	if (strlen(fg_base_name(path)) > NAME_MAX)
		return cannot_write(ENAMETOOLONG, path);
	FG_AUTO_CLOSE int directory = -1;
	FG_TRY(on_way_to(path, fg_place_find_parent(path, &directory)));
	for (unsigned attempt = 0;; attempt++) {
		FG_AUTO_FREE char *temporary = fg_format(".fgtrace-%d-%u.tmp", getpid(), attempt);
		/* O_EXCL also refuses a symbolic link that someone has laid in wait. */
		int fd =
			openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd < 0 && errno == EEXIST && attempt < 10000)
			continue;
		if (fd < 0)
			return cannot_write(errno, path);
		if (mode == FG_PRIVATE)
			fchmod(fd, mode);
		give_to_caller(fd);
		file->stream = fdopen(fd, "w");
		if (!file->stream)
			fg_out_of_memory(BUFSIZ);
		file->path = fg_strdup(path);
		file->temporary = fg_steal(temporary);
		file->directory = directory;
		directory = -1;
		return NULL;
	}
}

/* A link is left alone, hard or symbolic: the file behind it may be anything. */
static void make_private(int directory, const char *name)
{
	struct stat status;
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
		return;
	FG_AUTO_CLOSE int fd =
		openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1)
		fchmod(fd, status.st_mode & S_IRWXU);
}

struct fg_error *fg_new_file_publish(struct fg_new_file *file, bool keep_old)
{
	if (!file->temporary)
		return NULL;
	FG_AUTO_FREE char *old = fg_format("%s.old", file->path);
	int at = file->directory;
	const char *name = fg_base_name(file->path);
	if (keep_old && renameat(at, name, at, fg_base_name(old)) != 0 && errno != ENOENT)
		return fg_error_os(errno, "cannot move %s to %s", file->path, old);
	if (keep_old)
		make_private(at, fg_base_name(old));
	if (renameat(at, file->temporary, at, name) != 0)
		return cannot_write(errno, file->path);
	fg_close_at(&file->directory);
	free(fg_steal(file->temporary));
	return NULL;
}

struct fg_error *fg_new_file_finish(struct fg_new_file *file)
{
	/* An earlier failure has left its cause in errno, unless closing finds one of its own. */
	int failure = ferror(file->stream) ? errno ?: EIO : 0;
	if (fclose(fg_steal(file->stream)) != 0)
		failure = errno;
	struct fg_error *error =
		failure ? cannot_write(failure, file->path) : fg_new_file_publish(file, false);
	fg_new_file_deinit(file);
	return error;
}

void fg_new_file_deinit(struct fg_new_file *file)
{
	if (file->stream)
		fclose(file->stream);
	if (file->temporary) {
		unlinkat(file->directory, file->temporary, 0);
		close(file->directory);
	}
	free(file->temporary);
	free(file->path);
	*file = (struct fg_new_file){ 0 };
}

struct fg_error *fg_make_directory(const char *path, mode_t mode, bool *made)
{
	*made = false;
	FG_AUTO_FREE char *bare = fg_strdup(path);
	while (*bare && bare[1] && fg_ends_with(bare, "/"))
		bare[strlen(bare) - 1] = '\0';
	FG_AUTO_CLOSE int parent = -1;
	FG_TRY(on_way_to(path, fg_place_find_parent(bare, &parent)));
	const char *name = fg_base_name(bare);
	/* Whoever may read the files may search the directory. */
	*made = mkdirat(parent, name, mode | (mode & 0444) >> 2) == 0;
	if (!*made) {
		int failure = errno == EEXIST ? ENOTDIR : errno;
		FG_AUTO_CLOSE int there = -1;
		return fg_is_directory(path) ? on_way_to(path, fg_place_find(path, &there))
					     : cannot_write(failure, path);
	}
	FG_AUTO_CLOSE int fd =
		openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0 && mode == FG_PRIVATE)
		fchmod(fd, S_IRWXU);
	if (fd >= 0)
		give_to_caller(fd);
	return NULL;
}

bool fg_is_directory(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
