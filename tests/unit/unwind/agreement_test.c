#include "sampler.h"
#include "tests/workloads/workload.h"
#include "unit.h"
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SAMPLES 2000

static FRAME int compare_as_text(const void *a, const void *b)
{
	char texts[2][32];
	snprintf(texts[0], sizeof(texts[0]), "%g", *(const double *)a);
	snprintf(texts[1], sizeof(texts[1]), "%g", *(const double *)b);
	return strcmp(texts[0], texts[1]);
}

static FRAME void sort_numbers(void)
{
	double numbers[100];
	for (unsigned i = 0; i < FG_COUNT(numbers); i++)
		numbers[i] = i * 2654435761U / 7.0;
	qsort(numbers, FG_COUNT(numbers), sizeof(*numbers), compare_as_text);
}

static FRAME void match_patterns(void)
{
	regex_t pattern;
	assert_int_equal(regcomp(&pattern, "^((a|b)+c[0-9]{2,5})*$", REG_EXTENDED), 0);
	assert_int_equal(regexec(&pattern, "abc123bac45", 0, NULL, 0), 0);
	regfree(&pattern);
}

static FRAME void read_clocks(void)
{
	struct timespec time;
	for (int i = 0; i < 1000; i++)
		clock_gettime(CLOCK_MONOTONIC, &time);
}

static FRAME void in_handler(int signal UNUSED)
{
	burn(100);
}

static FRAME void handle_signals(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler }, NULL);
	raise(SIGUSR1);
}

/* NOLINTNEXTLINE(misc-no-recursion): each frame has another size */
static FRAME void realign(size_t depth)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *sized = __builtin_alloca(depth * 8 + 1);
	sized[0] = aligned[0] = 1;
	if (depth)
		realign(depth - 1);
	else
		burn(10);
	sized[0] = aligned[0];
}

static FRAME void realign_frames(void)
{
	realign(20);
}

/* On arm64 the PLT and the vDSO have no tables, and libdw skips callers there: it is no judge. */
static bool libdw_can_judge(struct pair *pair)
{
	if (!fg_arch_native()->has_link_register)
		return true;
	struct fg_rules *rules = &pair->unwinder.rules;
	struct fg_site site = { 0 };
	fg_vec_each(address, &pair->addresses) {
		if (!fg_rules_find(rules, pair->process, *address, &site))
			break;
		if (site.rule->kind == FG_RULE_NONE || site.rule->kind == FG_RULE_SIGNAL)
			return false;
	}
	return true;
}

static void assert_agreement(void (*work)(void), const char *function)
{
	FG_AUTO_FREE struct snapshot *snapshots = sample_self(work, SAMPLES);
	struct pair *pair = pair_create((uint32_t)getpid());
	assert_non_null(pair);
	size_t verdicts[VERDICT_DIFFERENT + 1] = { 0 };
	size_t whole = 0;
	size_t in_function = 0;
	for (size_t i = 0; i < SAMPLES; i++) {
		enum verdict verdict = pair_compare(pair, &snapshots[i]);
		struct fg_unwound unwound = pair_unwind_ours(pair, &snapshots[i]);
		FG_AUTO_FREE char *stack = pair_show(pair, unwound.stack);
		if (libdw_can_judge(pair) && verdicts[verdict]++ < 3 && verdict != VERDICT_SAME)
			print_message("# libdw has %zu of %s\n", pair->addresses.len, stack);
		whole += unwound.ending == FG_ENDING_ROOT;
		in_function += strstr(stack, ";sample_self;") && strstr(stack, function);
	}
	pair_destroy(pair);
	print_message("# %zu the same, %zu where libdw stops short, %zu different\n",
		      verdicts[VERDICT_SAME], verdicts[VERDICT_LIBDW_STOPS],
		      verdicts[VERDICT_DIFFERENT]);
	size_t judged = verdicts[VERDICT_SAME] + verdicts[VERDICT_LIBDW_STOPS] +
			verdicts[VERDICT_DIFFERENT];
	assert_in_range(judged, 1, SAMPLES);
	assert_true(verdicts[VERDICT_SAME] * 1000 >= judged * 995);
	assert_in_range(whole, SAMPLES * 995 / 1000, SAMPLES);
	assert_in_range(in_function, SAMPLES / 10, SAMPLES);
}

TEST(libdw_agrees_through_qsort_and_printf)
{
	assert_agreement(sort_numbers, ";compare_as_text");
}

TEST(libdw_agrees_in_the_regex_compiler)
{
	assert_agreement(match_patterns, ";match_patterns;");
}

TEST(libdw_agrees_in_stubs_and_the_vdso)
{
	assert_agreement(read_clocks, ";read_clocks;");
}

TEST(libdw_agrees_through_signal_frames)
{
	assert_agreement(handle_signals, ";in_handler");
}

TEST(libdw_agrees_on_realigned_frames_of_variable_size)
{
	assert_agreement(realign_frames, ";realign;realign");
}

RUN_TESTS(cmocka_unit_test(libdw_agrees_through_qsort_and_printf),
	  cmocka_unit_test(libdw_agrees_in_the_regex_compiler),
	  cmocka_unit_test(libdw_agrees_in_stubs_and_the_vdso),
	  cmocka_unit_test(libdw_agrees_through_signal_frames),
	  cmocka_unit_test(libdw_agrees_on_realigned_frames_of_variable_size))
