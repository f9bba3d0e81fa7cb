/*
 * libFuzzer's way in. FGTRACE_FUZZ names the target; without it, the targets are listed.
 */
#include "targets.h"
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerInitialize(const int *argc, char ***argv);

static const struct target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	const char *name = getenv("FGTRACE_FUZZ");
	for (target = targets; target->name; target++) {
		if (!name)
			puts(target->name);
		else if (fg_text_equal(name, target->name))
			break;
	}
	if (!target->name)
		exit(name ? 2 : 0);
	enter_scratch();
	return atexit(leave_scratch);
}

/* The size picks the way, so that seeds and finds are plain files of their formats. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	target->run(&(struct trial){ bytes, size, size % target->ways });
	return 0;
}
