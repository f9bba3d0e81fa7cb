#include "collector/symbols/spelling.h"
#include "unit.h"
#include <fgtrace/base/text.h>
#include <string.h>

static void assert_spelt(const char *symbol, const char *name)
{
	FG_AUTO_FREE char *spelt = fg_spell_symbol(symbol);
	assert_string_equal(spelt, name);
}

TEST(only_the_final_argument_list_goes)
{
	assert_spelt("_ZN4pickIL4mode0EE3runEi", "pick<(mode)0>::run");
	assert_spelt("_ZNKSt8functionIFviEEclEi", "std::function<void (int)>::operator()");
	assert_spelt("_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f");
	assert_spelt("_ZN1PptEv", "P::operator->");
	assert_spelt("_ZZ1fiENKUliE_clEi", "f(int)::{lambda(int)#1}::operator()");
	assert_spelt("_ZZ1fIJicEEvDpT_ENKUlvE_clEv",
		     "f<int, char>(int, char)::{lambda()#1}::operator()");
}

TEST(rust_is_demangled_without_hashes)
{
	assert_spelt("_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place");
	assert_spelt("_ZN3app25Buf$LT$$u5b$u8$u5d$$GT$go17h0123456789abcdefE.llvm.12",
		     "app::Buf<[u8]>go");
	assert_spelt("_RNvCs1234_3app4work", "app::work");
	assert_spelt("_RINvCs1234_3app4workAhj2_EB2_", "app::work::<[u8; 2]>");
	assert_spelt("_RNvCs1xDGV85I1S7_3app10CFGBuilder", "app::CFGBuilder");
}

TEST(clones_and_versions_have_their_functions_name)
{
	assert_spelt("work.isra.0", "work");
	assert_spelt("work.constprop.3.cold", "work");
	assert_spelt("_ZN1A4workEi.part.0", "A::work");
	assert_spelt("memcpy@@GLIBC_2.14", "memcpy");
	assert_spelt("work._omp_fn.0", "work._omp_fn.0");
	assert_spelt("Module.partition", "Module.partition");
}

TEST(what_is_not_mangled_stays)
{
	static const char *const symbols[] = { "", "i", "_Z", "_R", "_Zebra", "_Run", ".cold" };
	fg_array_each(symbol, symbols)
		assert_spelt(*symbol, *symbol);
}

TEST(a_long_symbol_is_demangled)
{
	FG_AUTO_FREE char *symbol = fg_format("_Z2000x%01999dv", 0);
	FG_AUTO_FREE char *name = fg_format("x%01999d", 0);
	assert_spelt(symbol, name);
}

TEST(aliases_rank_by_binding_then_version_then_underscores)
{
	uint64_t ranks[] = {
		fg_alias_rank("free@@V2", FG_BINDING_GLOBAL),
		fg_alias_rank("release", FG_BINDING_GLOBAL),
		fg_alias_rank("__f", FG_BINDING_GLOBAL),
		fg_alias_rank("f@V1", FG_BINDING_GLOBAL),
		fg_alias_rank("f", FG_BINDING_WEAK),
		fg_alias_rank("f", FG_BINDING_LOCAL),
	};
	for (size_t i = 1; i < FG_COUNT(ranks); i++)
		assert_true(ranks[i - 1] < ranks[i]);
}

/* Nested function types that each take the one inside twice: 2^34 types in all. */
static char *doubling_symbol(const char *before)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	struct fg_buffer symbol = { 0 };
	fg_buffer_printf(&symbol, "_Z1fI%s", before);
	for (int i = 0; i < 34; i++)
		fg_buffer_add_text(&symbol, "Fv");
	fg_buffer_add_text(&symbol, "1a");
	for (int i = 0; i < 34; i++)
		fg_buffer_printf(&symbol, "S%c_E", digits[i]);
	fg_buffer_add_text(&symbol, "Evv");
	return fg_buffer_take(&symbol);
}

TEST(a_name_that_doubles_without_end_is_cut)
{
	FG_AUTO_FREE char *symbol = doubling_symbol("");
	FG_AUTO_FREE char *name = fg_spell_symbol(symbol);
	assert_true(fg_starts_with(name, "f<void (void ("));
	assert_true(fg_ends_with(name, "..."));
	assert_in_range(strlen(name), 4096, 4100);
}

TEST(symbols_that_would_stall_the_demangler_stay_mangled)
{
	FG_AUTO_FREE char *pack = doubling_symbol("Dp");
	assert_spelt(pack, pack);
	const char *binder = "_RNvC1a1bINvC1a1cFGzzzzzzzzzz_EuE";
	assert_spelt(binder, binder);
}

TEST(deep_nesting_does_not_overflow_the_stack)
{
	static const size_t depths[] = { 4000, 100000 };
	fg_array_each(depth, depths) {
		FG_AUTO_FREE char *symbol = fg_format("_Z1fI%*siEvv", (int)*depth, "");
		memset(symbol + 5, 'P', *depth);
		assert_spelt(symbol, symbol);
	}
}

RUN_TESTS(cmocka_unit_test(only_the_final_argument_list_goes),
	  cmocka_unit_test(rust_is_demangled_without_hashes),
	  cmocka_unit_test(clones_and_versions_have_their_functions_name),
	  cmocka_unit_test(what_is_not_mangled_stays), cmocka_unit_test(a_long_symbol_is_demangled),
	  cmocka_unit_test(aliases_rank_by_binding_then_version_then_underscores),
	  cmocka_unit_test(a_name_that_doubles_without_end_is_cut),
	  cmocka_unit_test(symbols_that_would_stall_the_demangler_stay_mangled),
	  cmocka_unit_test(deep_nesting_does_not_overflow_the_stack))
