#include <errno.h>
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <fgtrace/events/tracefs.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <tracefs.h>
#include <unistd.h>

struct fg_tracefs {
	char *directory;
	int private_mount; /* holds the mount alive, or is -1 */
	int mount_errno;
	struct tep_handle *formats; /* NULL until the directory is known to be readable */
};

struct fg_tracefs *fg_tracefs_create(const char *directory)
{
	struct fg_tracefs *tracefs = fg_new(struct fg_tracefs);
	tracefs->directory = directory ? fg_strdup(directory) : NULL;
	tracefs->private_mount = -1;
	return tracefs;
}

void fg_tracefs_destroy(struct fg_tracefs *tracefs)
{
	if (!tracefs)
		return;
	if (tracefs->formats) {
		tracefs_set_tracing_dir(NULL);
		tep_free(tracefs->formats);
	}
	fg_close_at(&tracefs->private_mount);
	free(tracefs->directory);
	free(tracefs);
}

/*
 * Runs in a thread of its own, whose mount namespace ends with it. The descriptor that it leaves
 * is then the only way to the mount, so not even SIGKILL can leave one behind.
 */
static void *mount_unseen(void *argument)
{
	static const struct {
		const char *type, *target, *directory;
	} ways[] = {
		{ "tracefs", "/sys/kernel/tracing", "/sys/kernel/tracing" },
		/* Before Linux 4.1, tracing is a part of debugfs. */
		{ "debugfs", "/sys/kernel/debug", "/sys/kernel/debug/tracing" },
	};
	struct fg_tracefs *tracefs = argument;
	if (unshare(CLONE_NEWNS) != 0) {
		tracefs->mount_errno = errno;
		return NULL;
	}
	/*
	 * A mount spreads to other namespaces if the one under it is shared. That is /sys, which
	 * unlike / is a mount point even in a chroot or an initramfs.
	 */
	if (mount(NULL, "/sys", NULL, MS_REC | MS_PRIVATE, NULL) != 0) {
		tracefs->mount_errno = errno;
		return NULL;
	}
	fg_array_each(way, ways) {
		if (mount(way->type, way->target, way->type, 0, NULL) == 0)
			tracefs->private_mount = open(way->directory, O_PATH | O_CLOEXEC);
		if (tracefs->private_mount >= 0)
			break;
		tracefs->mount_errno = tracefs->mount_errno ?: errno;
	}
	return NULL;
}

static struct fg_error *find_directory(struct fg_tracefs *tracefs)
{
	/* tracefs_tracing_dir() would mount it for everyone, and leave it so. */
	const char *mounted = NULL;
	if (tracefs_tracing_dir_is_mounted(false, &mounted) == 1 && mounted) {
		tracefs->directory = fg_strdup(mounted);
		return NULL;
	}
	pthread_t thread;
	if (!tracefs->mount_errno) {
		int failure = pthread_create(&thread, NULL, mount_unseen, tracefs);
		if (failure)
			return fg_error_os(failure, "cannot start a thread");
		pthread_join(thread, NULL);
	}
	if (tracefs->private_mount >= 0) {
		tracefs->directory = fg_format("/proc/self/fd/%d", tracefs->private_mount);
		return NULL;
	}
	if (!fg_is_directory("/sys/kernel"))
		return fg_error_advise(fg_error_new(FG_ERROR_UNSUPPORTED, "/sys is not mounted"),
				       "run 'mount -t sysfs sysfs /sys'");
	if (tracefs->mount_errno != EPERM && tracefs->mount_errno != EACCES)
		return fg_error_advise(fg_error_new(FG_ERROR_UNSUPPORTED,
						    "tracefs cannot be mounted (%s)",
						    strerror(tracefs->mount_errno)),
				       "use a kernel built with CONFIG_EVENT_TRACING");
	return fg_error_advise(
		fg_error_new(FG_ERROR_PERMISSION,
			     "tracefs is not mounted, and this process may not mount it"),
		geteuid()
			? "run fgtrace with sudo"
			: "give the container CAP_SYS_ADMIN, or bind /sys/kernel/tracing into it");
}

static struct fg_error *cannot_read(int errnum)
{
	struct fg_error *error = fg_error_os(errnum, "cannot read the tracepoints in tracefs");
	if (error->code != FG_ERROR_PERMISSION)
		return fg_error_advise(error, "use a kernel built with CONFIG_EVENT_TRACING, and "
					      "boot without lockdown=confidentiality");
	return fg_error_advise(error, geteuid()
					      ? "run fgtrace with sudo"
					      : "boot without lockdown=confidentiality, and check "
						"the host's security policy");
}

static struct fg_error *reach(struct fg_tracefs *tracefs)
{
	if (tracefs->formats)
		return NULL;
	if (!tracefs->directory)
		FG_TRY(find_directory(tracefs));
	FG_AUTO_FREE char *events = fg_format("%s/events", tracefs->directory);
	FG_AUTO_CLOSE int fd = open(events, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return cannot_read(errno);
	tracefs->formats = tep_alloc();
	if (!tracefs->formats || tracefs_set_tracing_dir(tracefs->directory) != 0)
		fg_out_of_memory(0);
	tep_set_loglevel(TEP_LOG_NONE);
	tracefs_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(tracefs->formats, sizeof(long));
	return NULL;
}

struct fg_error *fg_tracefs_names(struct fg_tracefs *tracefs, struct fg_words *names)
{
	FG_TRY(reach(tracefs));
	char **systems = tracefs_event_systems(tracefs->directory);
	for (char **system = systems; system && *system; system++) {
		char **events = tracefs_system_events(tracefs->directory, *system);
		for (char **event = events; event && *event; event++)
			fg_vec_push(names, fg_format("%s:%s", *system, *event));
		tracefs_list_free(events);
	}
	tracefs_list_free(systems);
	fg_words_sort(names);
	return NULL;
}

struct fg_error *fg_tracefs_find(struct fg_tracefs *tracefs, const char *name,
				 struct tep_event **event)
{
	*event = NULL;
	FG_TRY(reach(tracefs));
	FG_AUTO_WORDS struct fg_words parts = { 0 };
	fg_words_split(&parts, name, ':');
	if (parts.len != 2 || strpbrk(name, "/.") || !*parts.items[0] || !*parts.items[1])
		return NULL;
	const char *system = parts.items[0];
	*event = tep_find_event_by_name(tracefs->formats, system, parts.items[1]);
	if (*event)
		return NULL;

	int size = 0;
	errno = 0;
	FG_AUTO_FREE char *format =
		tracefs_event_file_read(NULL, system, parts.items[1], "format", &size);
	if (!format)
		return errno == EACCES || errno == EPERM ? cannot_read(errno) : NULL;
	if (tep_parse_format(tracefs->formats, event, format, (unsigned long)size, system) ||
	    !*event)
		return fg_error_new(FG_ERROR_FORMAT, "the format of tracepoint %s cannot be parsed",
				    name);
	return NULL;
}

char *fg_tracefs_format_text(const struct fg_tracefs *tracefs, const struct tep_event *event)
{
	return fg_read_text("%s/events/%s/%s/format", tracefs->directory, event->system,
			    event->name);
}
