/*
 * Text that was cut or garbled gives a profile or a format error, and is never read out of bounds.
 */
#include "../core/tape.h"
#include "unit.h"
#include <string.h>

#define MUTATIONS 1000

static const char *const texts[] = {
	("# hostname : h\nUI Worker 10/11 [000]  5.000000:          3 cycles:u: \n"
	 "\tffffffff81000000 f<(m)0>::operator()(int)+0x1f ([kernel.kallsyms])\n  a.c:1\n"
	 "\t            4005 La/B;::c->Ld/E;::f(I)V (/tmp/perf-1.map)\n\n"
	 "java 1 6.0: cycles:u:\n\t1 [unknown] (/a (deleted))\n\t2 La/B;::c->Ld (/a)\n\n"
	 "              dd  1234  7.000000: cycles:u:      7f0000002000 g+0x4 (/lib/c.so)\n"),
	("w 3\n\t            4005 f\n\t            4006\n\nw 4\n\t            4005 f\n\n"),
	("Thread 2 (Thread 0x7f (LWP 12) \"io\"):\n#0  0x01 in \033[33mread\033[m () from /lib/c.so\n"
	 "#1  decltype (a) (anonymous namespace)::f<int> (x=1,\n    y=2) at a.cc:3\n\n"
	 "PID 1 - process\nTID 2:\n#0  0x02 - 1 f(int) - /bin/a   a.c:1\n#1  0x03\n"),
	("@[a, 1,\n    f+1\n    do_syscall_64+2\n, \n\t40 g+3 (/bin/a)\n, b]: 3\n@m[, c]: 4\n"),
	("Tracing blocked time (us)\n    waker:   a 1\n    b'f'\n    --      --\n    g\n    --\n"
	 "    target:  b 2\n        5\n 0xffffffff81 : h+0x1/0x2 [kernel] (inexact)\n"
	 "  m`A::b(int)->c+0x1\n    -    d (3)\n\t6\n"),
	("    #0  0xffffffff81 f+0x1\n    #1  0x7f g+0x2 (/a+0x3)\n    #2  0x7e (/a+0x4)\n"
	 "    -       a (1)\n        5\n"),
	("[1:2:3] Top 1 stacks with outstanding allocations:\n8 bytes in 1 allocations from stack\n"
	 "\t0 [<0040>] f+0x1 [/a]\n\t1 [<0041>] <null sym>\n\t\t0x42\t[unknown] [b]\n"),
	("{\"type\": \"map\", \"data\": {\"@\": {\"a,\\n    f+1@/a.c:1\\n,\": 1, \"\\uffffffc3\": 2}}}\n"
	 "{\"type\": \"stats\", \"data\": {\"@s\": {\"\\n\\t4 g (/a)\\n\": {\"total\": 3}}}}\n"),
	("goroutine 1 [running]:\nm.(*T).f(0x1)\n\t/a.go:1 +0x2\ncreated by m.g\n\t/a.go:2\n"),
};

struct counter {
	struct fg_sink sink;
	const struct fg_profile *profile;
	size_t samples;
};

static void count_sample(struct fg_sink *sink, struct fg_record record)
{
	struct counter *counter = fg_container_of(sink, struct counter, sink);
	const struct fg_profile *profile = counter->profile;
	assert_true(record.sample->event < profile->events.len);
	assert_true(record.sample->task < profile->tasks.len);
	assert_true(record.sample->stack < profile->stacks.len);
	assert_true(record.sample->time >= profile->header.start);
	assert_true(record.sample->time <= profile->status.end);
	counter->samples++;
}

static size_t count_samples(const char *bytes, size_t size)
{
	FG_AUTO(fg_profile_deinit) struct fg_profile profile;
	fg_profile_init(&profile);
	struct counter counter = { { count_sample }, &profile };
	FG_AUTO_ERROR struct fg_error *error = read_bytes(bytes, size, &profile, &counter.sink);
	if (error)
		assert_int_equal(error->code, FG_ERROR_FORMAT);
	else /* "a 0" is a folded stack, and has no sample. */
		assert_true(profile.events.len > 0);
	return counter.samples;
}

TEST(no_prefix_has_more_samples_than_the_whole)
{
	static const size_t wholes[FG_COUNT(texts)] = { 3, 2, 2, 2, 2, 1, 2, 3, 1 };
	for (size_t i = 0; i < FG_COUNT(texts); i++) {
		size_t size = strlen(texts[i]);
		assert_int_equal(count_samples(texts[i], size), wholes[i]);
		while (size--)
			assert_true(count_samples(texts[i], size) <= wholes[i]);
	}
}

TEST(garbled_text_gives_sound_samples_or_a_format_error)
{
	static const char marks[] = " \t\n\r()<>[]{}:;,+-/#@\"0x\033\377";
	uint64_t seed = 1;
	for (size_t round = 0; round < MUTATIONS * FG_COUNT(texts); round++) {
		FG_AUTO_FREE char *text = fg_strdup(texts[round % FG_COUNT(texts)]);
		size_t size = strlen(text);
		for (uint64_t edits = 1 + unit_random(&seed) % 6; edits && size > 1; edits--) {
			size_t at = unit_random(&seed) % size;
			size_t gone = fg_min(unit_random(&seed) % 12, size - at - 1);
			if (unit_random(&seed) % 2) {
				text[at] = marks[unit_random(&seed) % sizeof(marks)];
			} else {
				memmove(text + at, text + at + gone, size - at - gone);
				size -= gone;
			}
		}
		count_samples(text, size);
	}
}

RUN_TESTS(cmocka_unit_test(no_prefix_has_more_samples_than_the_whole),
	  cmocka_unit_test(garbled_text_gives_sound_samples_or_a_format_error))
