#include "unit.h"
#include <fgtrace/base/text.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

void fg_out_of_memory(size_t wanted)
{
	fprintf(stderr, "cannot allocate %zu bytes\n", wanted);
	abort();
}

void unit_assert_ok(struct fg_error *error, const char *file, int line)
{
	if (error)
		_assert_true(false, error->message, file, line);
}

void unit_assert_contains(const char *text, const char *part, bool wanted, const char *file,
			  int line)
{
	FG_AUTO_FREE char *complaint = fg_format("'%s' is %s: %.900s", part,
						 wanted ? "missing from" : "unwanted in", text);
	_assert_true((strstr(text, part) != NULL) == wanted, complaint, file, line);
}

void unit_assert_fails(struct fg_error *error, const char *text, const char *file, int line)
{
	FG_AUTO_FREE char *said = error ? fg_format("%s\n%s", error->message, error->remedy ?: "")
					: fg_strdup("(no error)");
	fg_error_destroy(error);
	unit_assert_contains(said, text, true, file, line);
}

char *unit_make_directory(void)
{
	char *path = fg_format("%s/fgtrace-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	assert_non_null(mkdtemp(path));
	return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

void unit_remove_directory(char *path)
{
	assert_int_equal(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
	free(path);
}

void unit_write_file(const char *directory, const char *name, const void *bytes, size_t size)
{
	FG_AUTO_FREE char *path = fg_format("%s/%s", directory, name);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

void unit_write_text(const char *directory, const char *name, const char *text)
{
	unit_write_file(directory, name, text, strlen(text));
}

uint64_t unit_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (*seed ^ *seed >> 29) >> 16;
}
