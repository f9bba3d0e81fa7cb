/*
 * What every unit test includes: cmocka, and a few helpers.
 */
#pragma once

#include <fgtrace/base/error.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka.h needs the four above. */
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                                                             \
	int main(void)                                                                             \
	{                                                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                                 \
		return cmocka_run_group_tests(tests, NULL, NULL);                                  \
	}

#define skip_because(reason)                                                                       \
	do {                                                                                       \
		print_message("# skipped: %s\n", reason);                                          \
		skip();                                                                            \
		return;                                                                            \
	} while (0)

#define assert_ok(error) unit_assert_ok(error, __FILE__, __LINE__)
/* The call failed, and the message or the remedy holds this text. Destroys the error. */
#define assert_fails(error, text) unit_assert_fails(error, text, __FILE__, __LINE__)
#define assert_contains(text, part) unit_assert_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) unit_assert_contains(text, part, false, __FILE__, __LINE__)

void unit_assert_ok(struct fg_error *error, const char *file, int line);
void unit_assert_fails(struct fg_error *error, const char *text, const char *file, int line);
void unit_assert_contains(const char *text, const char *part, bool wanted, const char *file,
			  int line);

/* A new empty directory, and its removal with all that it holds, which also frees the path. */
char *unit_make_directory(void);
void unit_remove_directory(char *path);
/* Writes DIRECTORY/NAME, making the directories on the way. */
void unit_write_file(const char *directory, const char *name, const void *bytes, size_t size);
void unit_write_text(const char *directory, const char *name, const char *text);

/* A repeatable sequence of numbers for each seed. */
uint64_t unit_random(uint64_t *seed);
