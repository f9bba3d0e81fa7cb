/*
 * Gives each fuzz target its seeds, and the inputs that once broke it, in all of its ways.
 */
#include "targets.h"
#include "unit.h"
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <glob.h>

/* Returns how many files the folder has for the target. */
static size_t replay(const struct target *target, const char *folder, bool must_parse)
{
	FG_AUTO_FREE char *pattern = fg_format("%s/%s/%s/*", SOURCES, folder, target->name);
	FG_AUTO(globfree) glob_t paths = { 0 };
	glob(pattern, 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		FG_AUTO_CLOSE int fd = open(paths.gl_pathv[i], O_RDONLY | O_CLOEXEC);
		FG_AUTO_BUFFER struct fg_buffer file = { 0 };
		assert_int_equal(fg_read_fd(fd, SIZE_MAX, &file), 0);
		/* Exactly as large as the file, so that ASan sees a read past its end. */
		FG_AUTO_FREE uint8_t *bytes = fg_memdup(file.bytes, file.len);
		bool parsed = false;
		for (size_t way = 0; way < target->ways; way++)
			parsed |= target->run(&(struct trial){ bytes, file.len, way });
		if (must_parse && !parsed)
			fail_msg("%s is refused", paths.gl_pathv[i]);
	}
	return paths.gl_pathc;
}

TEST(every_seed_parses_and_no_input_breaks_a_promise)
{
	enter_scratch();
	size_t count = 0;
	for (const struct target *target = targets; target->name; target++)
		count += replay(target, "seeds", true) + replay(target, "finds", false);
	leave_scratch();
	assert_true(count > 0);
}

RUN_TESTS(cmocka_unit_test(every_seed_parses_and_no_input_breaks_a_promise))
