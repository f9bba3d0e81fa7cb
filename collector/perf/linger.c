#include "linger.h"
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#define MOST_WAITED_FOR 8

static void close_others(const struct fg_map *kept)
{
	DIR *open_files = opendir("/proc/self/fd");
	if (!open_files)
		return;
	for (struct dirent *entry; (entry = readdir(open_files));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		if (entry->d_name[0] != '.' && fd != dirfd(open_files) &&
		    !fg_map_get(kept, (uint64_t)fd))
			close(fd);
	}
	closedir(open_files);
}

static void add_descriptors(const struct fg_evsel *evsel, struct fg_map *kept)
{
	fg_vec_each(cpu_event, &evsel->cpus)
		for (size_t i = 0; i < (*cpu_event)->variant_count; i++)
			fg_vec_each(fd, &(*cpu_event)->variants[i]->fds)
				fg_map_put(kept, (uint64_t)*fd, 1);
}

int fg_linger_start(const struct fg_evlist *evlist)
{
	FG_AUTO(fg_map_deinit) struct fg_map kept = { 0 };
	size_t count = 0;
	fg_vec_each(evsel, &evlist->all) {
		if ((*evsel)->desc.attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		add_descriptors(*evsel, &kept);
		count++;
	}
	int ends[2];
	if (count <= MOST_WAITED_FOR || pipe2(ends, O_CLOEXEC) != 0)
		return -1;
	fg_map_put(&kept, (uint64_t)ends[0], 1);
	if (fork() == 0) {
		close(ends[1]);
		close_others(&kept);
		char byte;
		_exit(read(ends[0], &byte, 1) != 0);
	}
	close(ends[0]);
	return ends[1];
}
