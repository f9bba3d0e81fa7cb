#include "host.h"
#include <inttypes.h>

#define SEEDS 400

/* An event that is right by construction, and what it must parse to. */
struct made {
	char *text;
	uint64_t config, period;
	uint8_t word; /* of the code, that holds `config` */
	bool user;
	enum fg_event_class class;
};

static struct made make_event(uint64_t *seed)
{
	uint64_t a = unit_random(seed) % 256;
	uint64_t b = unit_random(seed) % 256;
	uint64_t period = 1 + unit_random(seed) % 1000000;
	bool user = unit_random(seed) % 2;
	const char *mode = user ? "u" : "";
	switch (unit_random(seed) % 6) {
	case 0:
		return (struct made){ fg_format("cpu/umask=%" PRIu64 ",period=%" PRIu64
						",event=0x%" PRIx64 "/%s",
						b, period, a, mode),
				      .class = FG_EVENT_PMU,
				      .config = b << 8 | a,
				      period,
				      0,
				      user };
	case 1:
		return (struct made){ fg_format("r%" PRIx64 "%s", a * b, user ? ":u" : ""),
				      .class = FG_EVENT_PMU,
				      .config = a * b,
				      0,
				      0,
				      user };
	case 2:
		return (struct made){ fg_format("mem:0x%" PRIx64 "/8%s/period=%" PRIu64 "/%s",
						a * 8, b % 2 ? ":w" : "", period, mode),
				      .class = FG_EVENT_WATCHPOINT,
				      .config = a * 8,
				      period,
				      1,
				      user };
	case 3:
		return (struct made){ fg_format("uprobe:/a,%" PRIu64
						"/b.so:ns::f/weight=arg2,period=%" PRIu64 "/",
						a, period),
				      .class = FG_EVENT_UPROBE, .config = 0, period };
	case 4:
		return (struct made){ fg_format("disk:done/leaf=rwbs,period=%" PRIu64 "/", period),
				      .class = FG_EVENT_TRACEPOINT, .config = 8, period };
	default:
		return (struct made){ fg_format("Page_Faults%s", user ? ":u" : ""),
				      .class = FG_EVENT_SOFTWARE,
				      .config = 2,
				      0,
				      0,
				      user };
	}
}

TEST(a_list_parses_to_the_events_that_it_was_made_from)
{
	HOST(host, INTEL);
	for (uint64_t start = 1; start <= SEEDS; start++) {
		uint64_t seed = start;
		struct made made[5];
		size_t count = 1 + unit_random(&seed) % FG_COUNT(made);
		FG_AUTO_BUFFER struct fg_buffer list = { 0 };
		for (size_t i = 0; i < count; i++) {
			made[i] = make_event(&seed);
			fg_buffer_add_item(&list, ",", made[i].text);
		}
		assert_ok(host_parse(&host, fg_buffer_text(&list)));
		assert_int_equal(host.specs.len, count);
		for (size_t i = 0; i < count; i++) {
			const struct fg_event_spec *spec = &host.specs.items[i];
			assert_text(made[i].text, spec->requested);
			assert_int_equal(spec->type.class, made[i].class);
			assert_int_equal(fg_event_spec_code(spec, 0).config[made[i].word],
					 made[i].config);
			assert_int_equal(spec->period, made[i].period);
			assert_int_equal(spec->modifiers.user, made[i].user);
		}
	}
}

static void damage(char *text, uint64_t *seed)
{
	static const char marks[] = ",/:=*?[ 0xupk\xff";
	size_t size = strlen(text);
	size_t at = size ? unit_random(seed) % size : 0;
	uint64_t how = unit_random(seed) % 5;
	if (!size || how == 0)
		text[at] = '\0';
	else if (how == 1)
		memmove(text + at, text + at + 1, size - at);
	else
		text[at] = marks[unit_random(seed) % strlen(marks)];
}

TEST(damaged_text_is_a_usage_error_or_events_that_parse_again_to_themselves)
{
	HOST(host, INTEL);
	size_t accepted = 0;
	for (uint64_t start = 1; start <= SEEDS * UINT64_C(5); start++) {
		uint64_t seed = start;
		FG_AUTO_FREE char *text = make_event(&seed).text;
		for (uint64_t times = 1 + unit_random(&seed) % 3; times; times--)
			damage(text, &seed);
		FG_AUTO_ERROR struct fg_error *error = host_parse(&host, text);
		if (error && (error->code != FG_ERROR_USAGE || !*error->message))
			fail_msg("seed %" PRIu64 ": '%s' is no usage error", start, text);
		if (error)
			continue;
		accepted++;
		const struct fg_event_spec *last = fg_vec_last(&host.specs);
		assert_true(*last->name && !strchr(last->name, ',') && *last->type.unit);
		FG_AUTO_FREE char *requested = fg_strdup(last->requested);
		char *name = fg_strdup(last->name);
		assert_ok(host_parse(&host, requested));
		assert_text(name, fg_vec_last(&host.specs)->name);
	}
	assert_in_range(accepted, 50, SEEDS * 4);
}

RUN_TESTS(cmocka_unit_test(a_list_parses_to_the_events_that_it_was_made_from),
	  cmocka_unit_test(damaged_text_is_a_usage_error_or_events_that_parse_again_to_themselves))
