#include "collector/perf/attr.h"
#include "host.h"
#include <fgtrace/events/pmu.h>
#include <inttypes.h>

/* For each code: "TYPE CONFIG CONFIG1 CONFIG2", then what is not zero. */
static char *describe(const struct fg_event_spec *spec)
{
	struct fg_buffer out = { 0 };
	for (size_t i = 0; i < fg_max(spec->codes.len, 1); i++) {
		struct fg_event_code code = fg_event_spec_code(spec, i);
		struct perf_event_attr attr = { 0 };
		fg_attr_set_event(&attr, spec, &code);
		fg_buffer_printf(
			&out, "%s%u %llx %llx %llx%s%s%s", i ? "; " : "", attr.type, attr.config,
			attr.config1, attr.config2, attr.exclude_user ? " -user" : "",
			attr.exclude_kernel ? " -kernel" : "", attr.exclude_hv ? " -hv" : "");
		if (attr.precise_ip)
			fg_buffer_printf(&out, " p%u", (unsigned)attr.precise_ip);
		if (attr.bp_type)
			fg_buffer_printf(&out, " bp%u", attr.bp_type);
		if (code.cpus.len)
			fg_buffer_printf(&out, " @%u-%u", code.cpus.items[0],
					 *fg_vec_last(&code.cpus));
	}
	return fg_buffer_take(&out);
}

static void check(struct host *host, const char *text, const char *expected)
{
	assert_ok(host_parse(host, text));
	assert_int_equal(host->specs.len, 1);
	assert_text(describe(host->specs.items), expected);
}

TEST(intels_terms_and_aliases_land_in_their_bits)
{
	HOST(host, INTEL);
	check(&host, "cpu/event=0x3c,umask=0/", "4 3c 0 0");
	check(&host, "cpu/event=0xa3,umask=4,cmask=4,inv,edge,period=1009/k",
	      "4 48404a3 0 0 -user -hv");
	assert_int_equal(host.specs.items[0].period, 1009);
	check(&host, "cpu/event=0xb7,umask=1,offcore_rsp=0x3fbc008fff/", "4 1b7 3fbc008fff 0");
	check(&host, "cpu/mem-loads,ldlat=30/pp", "4 1cd 1e 0 p2");
	check(&host, "mem-loads", "4 1cd 3 0 p3");
	check(&host, "cpu/config=0x1234,config2=5/", "4 1234 0 5");
	check(&host, "cpu/r1a8/", "4 1a8 0 0");
	check(&host, "cpu/instructions/", "0 1 0 0");
}

TEST(a_hybrid_has_a_code_for_each_type_of_core_that_knows_the_event)
{
	HOST(host, HYBRID);
	check(&host, "mem-loads:p", "10 5d0 3 0 p1 @4-5; 4 1cd 3 0 p1 @0-3");
	check(&host, "slots", "4 400 0 0 @0-3");
	check(&host, "r3c", "10 3c 0 0 @4-5; 4 3c 0 0 @0-3");
	check(&host, "cpu_atom/cycles/", "0 a00000000 0 0 @4-5");
	assert_fails(host_parse(&host, "cpu/event=1/"), "cpu_atom and cpu_core");
}

TEST(amds_event_number_is_split_in_two)
{
	HOST(host, AMD);
	check(&host, "cpu/event=0x28f,umask=3/", "4 20000038f 0 0");
	check(&host, "ibs_op/cnt_ctl=1/", "11 80000 0 0");
	check(&host, "ibs_op//", "11 0 0 0");
	assert_fails(host_parse(&host, "cpu/event=0x1000/"), "above its most, 0xfff");
}

TEST(arm64s_events_go_by_their_architectural_names)
{
	HOST(host, ARM64);
	check(&host, "L1D_CACHE_REFILL:u", "8 3 0 0 -kernel -hv @0-7");
	check(&host, "armv8_pmuv3_0/event=0x11,long/", "8 11 1 0 @0-7");
	assert_fails(host_parse(&host, "l1d_cache_refil"), "did you mean l1d_cache_refill");
}

/* As `perf record -vv` of perf 6.1 prints them. */
TEST(modifiers_raw_codes_and_watchpoints_are_perfs)
{
	HOST(host, NO_PMU);
	check(&host, "r1a8:upp", "4 1a8 0 0 -kernel -hv p2");
	check(&host, "cycles:k", "0 0 0 0 -user -hv");
	check(&host, "cycles:p", "0 0 0 0 p1");
	check(&host, "cs:k", "1 3 0 0 -user -hv");
	check(&host, "mem:0x1000/8:w", "5 0 1000 8 bp2");
	check(&host, "mem:0x1000", "5 0 1000 4 bp3");
	check(&host, "mem:0x1000:x", "5 0 1000 8 bp4");
}

TEST(what_cannot_be_sampled_is_unavailable_and_a_slip_is_a_mistake)
{
	{
		HOST(host, NO_PMU);
		assert_ok(host_parse(&host, "cpu/event=0x3c/,mem-loads,kprobe:vfs_read"));
		assert_contains(host.specs.items[0].unavailable->message, "no hardware PMU");
		assert_contains(host.specs.items[1].unavailable->message, "no hardware PMU");
		assert_contains(host.specs.items[2].unavailable->message, "no kprobe PMU");
	}
	HOST(host, INTEL);
	assert_ok(host_parse(&host, "uncore_imc_0/cas_count_read/"));
	assert_contains(host.specs.items[0].unavailable->message, "no samples");
	assert_fails(host_parse(&host, "cpu/evnt=1/"), "did you mean event");
	assert_fails(host_parse(&host, "cpu/event=x/"), "not a whole number");
	assert_fails(host_parse(&host, "cycles:pppp"), "highest precision");
	assert_fails(host_parse(&host, "cs:u"), "happens in the kernel");
	assert_fails(host_parse(&host, "mem:0x1001"), "no multiple of the length");
	assert_fails(host_parse(&host, "mem:0x1000/3"), "1, 2, 4 and 8");
	assert_fails(host_parse(&host, "uprobe:libc"), "the form is");
	assert_fails(host_parse(&host, "uprobe:libc:malloc/weight=arg7/"), "arg1 to arg6");
}

TEST(a_vendors_name_is_encoded_by_libpfm4)
{
#if defined(HAS_PFM) && defined(__x86_64__)
	HOST(host, INTEL);
	check(&host, "BR_MISP_RETIRED.CONDITIONAL", "4 1c5 0 0");
	check(&host, "br_misp_retired:conditional:u", "4 1c5 0 0 -kernel -hv");
	assert_fails(host_parse(&host, "BR_MISP_RETIRED.CONDITONAL"),
		     "did you mean BR_MISP_RETIRED.CONDITIONAL");
#else
	skip_because("libpfm4 is not built in, or has no tables for x86-64");
#endif
}

/* The library looks at this once, when it is first used. */
__attribute__((constructor)) static void pretend_to_be_skylake(void)
{
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
}

RUN_TESTS(cmocka_unit_test(intels_terms_and_aliases_land_in_their_bits),
	  cmocka_unit_test(a_hybrid_has_a_code_for_each_type_of_core_that_knows_the_event),
	  cmocka_unit_test(amds_event_number_is_split_in_two),
	  cmocka_unit_test(arm64s_events_go_by_their_architectural_names),
	  cmocka_unit_test(modifiers_raw_codes_and_watchpoints_are_perfs),
	  cmocka_unit_test(what_cannot_be_sampled_is_unavailable_and_a_slip_is_a_mistake),
	  cmocka_unit_test(a_vendors_name_is_encoded_by_libpfm4))
