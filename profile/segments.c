#include "formats/fgt.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <fgtrace/profile/formats.h>
#include <fgtrace/profile/segments.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "segment-"
#define STAMP "%Y%m%dT%H%M%S"

char *fg_segment_name(uint64_t number, uint64_t start)
{
	char stamp[32];
	struct tm parts;
	strftime(stamp, sizeof(stamp), STAMP,
		 gmtime_r(&(time_t){ (time_t)(start / FG_SECOND) }, &parts));
	return fg_format(PREFIX "%06" PRIu64 "-%s.%03" PRIu64 "Z.fgt", number, stamp,
			 start % FG_SECOND / FG_MS);
}

/* Only the very spelling that the writer uses counts, since the writer deletes what does. */
static bool parse_name(const char *name, struct fg_segment *segment)
{
	if (!fg_starts_with(name, PREFIX))
		return false;
	char *rest;
	segment->number = strtoull(name + strlen(PREFIX), &rest, 10);
	struct tm parts = { 0 };
	rest = strptime(rest, "-" STAMP ".", &parts);
	if (!rest || segment->number > INT64_MAX)
		return false;
	segment->start = (uint64_t)timegm(&parts) * FG_SECOND + strtoull(rest, NULL, 10) * FG_MS;
	FG_AUTO_FREE char *spelt = fg_segment_name(segment->number, segment->start);
	return fg_text_equal(name, spelt);
}

static int compare_segments(const void *left, const void *right)
{
	const struct fg_segment *a = left;
	const struct fg_segment *b = right;
	return fg_compare(a->number, b->number) ?: fg_compare(a->start, b->start);
}

struct fg_error *fg_segments_list(const char *directory, struct fg_segments *segments)
{
	DIR *entries = opendir(directory);
	if (!entries)
		return fg_error_os(errno, "cannot read %s", directory);
	for (struct dirent *entry; (entry = readdir(entries));) {
		struct fg_segment segment = { .end = UINT64_MAX };
		if (entry->d_type == DT_DIR || !parse_name(entry->d_name, &segment))
			continue;
		segment.path = fg_path_within(directory, entry->d_name);
		fg_vec_push(segments, segment);
	}
	closedir(entries);
	fg_vec_sort(segments, compare_segments);
	/* The next one starts earlier if the clock has been set back. */
	fg_vec_each(segment, segments)
		if (segment != fg_vec_last(segments) && segment[1].start >= segment->start)
			segment->end = segment[1].start + FG_MS;
	return NULL;
}

void fg_segments_deinit(struct fg_segments *segments)
{
	fg_vec_each(segment, segments)
		free(segment->path);
	fg_vec_deinit(segments);
}

bool fg_segment_is_genuine(const struct fg_segment *segment)
{
	struct stat status;
	if (lstat(segment->path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	FG_AUTO_CLOSE int fd = open(segment->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char magic[FG_FGT_MAGIC_SIZE];
	ssize_t size = fd < 0 ? -1 : read(fd, magic, sizeof(magic));
	return size >= 0 && memcmp(magic, FG_FGT_MAGIC, (size_t)size) == 0;
}

static bool has_file(const char *directory, const char *name)
{
	FG_AUTO_FREE char *path = fg_path_within(directory, name);
	return access(path, F_OK) == 0;
}

bool fg_is_watch_directory(const char *path)
{
	FG_AUTO(fg_segments_deinit) struct fg_segments segments = { 0 };
	FG_AUTO_ERROR struct fg_error *error = fg_segments_list(path, &segments);
	return !error && (segments.len ||
			  (has_file(path, FG_WATCH_LOCK) && !has_file(path, FG_RECORDING_NAME)));
}
