/*
 * The kernels on which a BPF program may read a process's memory.
 */
#include "collector/bpf/user_reads.h"
#include "unit.h"

static bool may_read(const char *release, const char *built, const char *signature)
{
	char *proc = unit_make_directory();
	if (release)
		unit_write_text(proc, "sys/kernel/osrelease", release);
	unit_write_text(proc, "sys/kernel/version", built);
	if (signature)
		unit_write_text(proc, "version_signature", signature);
	bool may = fg_bpf_may_read_user(proc);
	unit_remove_directory(proc);
	return may;
}

TEST(kernels_that_can_freeze_and_unknown_ones_are_refused)
{
	const char *const unsafe[] = { "5.19.0\n",	 "6.0.19\n", "6.1.35\n",
				       "6.2.16-arch1\n", "6.3.9\n",  "5.14.0-362.el9.x86_64\n",
				       "linux\n",	 NULL };
	fg_array_each(release, unsafe)
		assert_false(may_read(*release, "#1 SMP\n", NULL));
	const char *const safe[] = { "5.10.0\n", "5.18.19\n", "6.1.36\n", "6.3.10\n",
				     "7.3.0-rc1\n" };
	fg_array_each(release, safe)
		assert_true(may_read(*release, "#1 SMP\n", NULL));
}

TEST(a_distributions_kernel_is_judged_by_its_upstream_version)
{
	assert_false(may_read("6.1.0-9-amd64\n", "#1 SMP Debian 6.1.27-1 (2023-05-08)\n", NULL));
	assert_true(may_read("6.1.0-10-amd64\n", "#1 SMP Debian 6.1.38-1 (2023-07-14)\n", NULL));
	assert_false(may_read("6.2.0-39-generic\n", "#40-Ubuntu SMP\n",
			      "Ubuntu 6.2.0-39.40-generic 6.2.16\n"));
	assert_true(may_read("6.1.0-1036-oem\n", "#36-Ubuntu SMP\n",
			     "Ubuntu 6.1.0-1036.36-oem 6.1.79\n"));
}

RUN_TESTS(cmocka_unit_test(kernels_that_can_freeze_and_unknown_ones_are_refused),
	  cmocka_unit_test(a_distributions_kernel_is_judged_by_its_upstream_version))
