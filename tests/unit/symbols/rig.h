/*
 * What the tests of names share: a profile, a directory that holds a made-up /proc and /sys, and
 * the fixtures. Each test gets a rig of its own, which owns all that these functions return.
 */
#pragma once

#include "unit.h"
#include <fgtrace/collector/symbols.h>
#include <string.h>

/* No process has this pid, or the next few thousand. */
#define GONE 5000000

struct rig {
	struct fg_profile profile;
	struct fg_symbols *symbols;
	char *directory;
	struct fg_words kept;
	int child, to_child;
};

int rig_set_up(void **state);
int rig_tear_down(void **state);

#define RIG_TEST(name)                                                                             \
	static void name##_with(struct rig *rig);                                                  \
	static void name(void **state)                                                             \
	{                                                                                          \
		name##_with(*state);                                                               \
	}                                                                                          \
	static void name##_with(struct rig *rig)
#define WITH_RIG(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

/* Starts afresh, on the made-up /proc and /sys or on the real ones. */
void rig_restart(struct rig *rig, bool real);
/* The samples that follow were taken just now. */
void rig_catch_up(struct rig *rig);
/* How many descriptors of files and directories under a name in the rig's directory are open. */
unsigned rig_open_files(struct rig *rig, const char *name);

const char *rig_format(struct rig *rig, const char *format, ...) FG_PRINTF(2, 3);
/* The path of "GROUP/NAME". Skips the test if the tool that builds it is missing. */
const char *rig_fixture(struct rig *rig, const char *name);
/* These take a name in the rig's directory, and return its path. Writing keeps a file's inode. */
const char *rig_path(struct rig *rig, const char *name);
const char *rig_copy(struct rig *rig, const char *fixture, const char *name);
const char *rig_link(struct rig *rig, const char *target, const char *name);
const char *rig_fifo(struct rig *rig, const char *name);
/* Gives a made-up process that directory as its root. */
void rig_give_root(struct rig *rig, uint32_t pid, const char *name);
/* A file's contents, which the caller releases. */
struct fg_buffer rig_read(const char *path);

/* Facts about a file that has its symbols, worked out by libelf from its sections. */
struct place {
	uint64_t offset, size, address;
};
struct place rig_symbol(const char *path, const char *symbol);
struct place rig_section(const char *path, const char *name);
uint64_t rig_offset(const char *path, uint64_t address);
const char *rig_build_id(struct rig *rig, const char *path);

/* A mapping of the file by a process that has gone, known by its inode or by its build id. */
struct fg_mapped rig_by_inode(const char *path);
struct fg_mapped rig_by_build_id(struct rig *rig, const char *path);
/* The executable mapping that has a path, from the real /proc. */
struct fg_mapped rig_live_mapping(struct rig *rig, int pid, const char *path);
/* Waits until a program built from plain.c is running. `prepare` runs in the child first. */
bool rig_run(struct rig *rig, const char *path, bool (*prepare)(struct rig *rig));

struct fg_image *rig_image(struct rig *rig, struct fg_mapped mapped);
const char *rig_name(struct rig *rig, struct fg_image *image, uint64_t offset);
const struct fg_name *rig_name_row(struct rig *rig, uint32_t location);
const struct fg_binary *rig_binary(struct rig *rig, uint32_t location);
/* Its text and remedy; "" if there is none. A NULL code gives all notices. */
const char *rig_notice(struct rig *rig, const char *code);

#define assert_function(rig, location, name)                                                       \
	assert_string_equal(fg_profile_function(&(rig)->profile, location), name)
#define assert_binary(rig, location, name)                                                         \
	assert_string_equal(fg_profile_text(&(rig)->profile, rig_binary(rig, location)->path), name)
