#include "rig.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct place {
	char *directory, *path;
};

static void leave(struct place *place)
{
	unit_remove_directory(place->directory);
	free(place->path);
}

#define PLACE(name)                                                                                \
	FG_AUTO(leave) struct place name = { unit_make_directory() };                              \
	name.path = fg_format("%s/out", name.directory)

/* "NAME=TEXT" for every file, hidden ones too. */
static char *list(const struct place *place)
{
	FG_AUTO_WORDS struct fg_words files = { 0 };
	DIR *directory = opendir(place->directory);
	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		FG_AUTO_FREE char *text = fg_read_text("%s/%s", place->directory, entry->d_name);
		if (text)
			fg_vec_push(&files, fg_format("%s=%s", entry->d_name, text));
	}
	assert_true(directory && closedir(directory) == 0);
	fg_words_sort(&files);
	return fg_words_join(&files, " ");
}

static struct fg_new_file begin(const struct place *place)
{
	struct fg_new_file file = { 0 };
	assert_ok(fg_new_file_open(&file, place->path, FG_PUBLIC));
	fputs("new", file.stream);
	return file;
}

TEST(a_file_is_replaced_only_when_it_is_finished)
{
	PLACE(place);
	unit_write_text(place.directory, "out", "old");
	struct fg_new_file file = begin(&place);
	assert_int_equal(fflush(file.stream), 0);
	assert_text(fg_read_text("%s", place.path), "old");
	assert_ok(fg_new_file_finish(&file));
	assert_text(list(&place), "out=new");
}

TEST(an_abandoned_file_leaves_nothing)
{
	PLACE(place);
	unit_write_text(place.directory, "out", "old");
	struct fg_new_file first = begin(&place);
	struct fg_new_file second = begin(&place);
	fg_new_file_deinit(&first);
	fg_new_file_deinit(&second);
	assert_text(list(&place), "out=old");
}

TEST(publishing_keeps_the_old_file_once_and_writing_goes_on)
{
	PLACE(place);
	struct fg_new_file file = begin(&place);
	assert_ok(fg_new_file_publish(&file, true));
	fg_new_file_deinit(&file);
	assert_text(list(&place), "out=new");
	file = begin(&place);
	assert_ok(fg_new_file_publish(&file, true));
	assert_ok(fg_new_file_publish(&file, true));
	fputs("er", file.stream);
	assert_ok(fg_new_file_finish(&file));
	assert_text(list(&place), "out.old=new out=newer");
}

TEST(a_full_disk_is_reported_and_spares_the_old_file)
{
	PLACE(place);
	unit_write_text(place.directory, "out", "old");
	struct fg_new_file file = begin(&place);
	FG_AUTO_CLOSE int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
	assert_true(dup2(full, fileno(file.stream)) >= 0);
	assert_fails(fg_new_file_finish(&file), "No space left on device\nchoose another place");
	assert_text(list(&place), "out=old");
}

TEST(a_link_is_replaced_and_not_followed)
{
	PLACE(place);
	unit_write_text(place.directory, "target", "old");
	assert_int_equal(symlink("target", place.path), 0);
	assert_text(fg_read_link("%s", place.path), "target");
	struct fg_new_file file = begin(&place);
	assert_ok(fg_new_file_finish(&file));
	assert_text(list(&place), "out=new target=old");
}

TEST(a_bad_path_fails_on_opening)
{
	PLACE(place);
	struct fg_new_file file = { 0 };
	FG_AUTO_FREE char *below = fg_format("%s/x", place.path);
	FG_AUTO_FREE char *too_long = fg_format("%s%0300d", place.path, 0);
	assert_fails(fg_new_file_open(&file, "", FG_PUBLIC), "empty");
	assert_fails(fg_new_file_open(&file, place.directory, FG_PUBLIC), "Is a directory");
	assert_fails(fg_new_file_open(&file, below, FG_PUBLIC), "No such file");
	assert_fails(fg_new_file_open(&file, too_long, FG_PUBLIC), "too long");
	assert_text(list(&place), "");
	assert_int_equal(mkfifo(place.path, 0600), 0);
	assert_fails(fg_new_file_open(&file, place.path, FG_PUBLIC), "not a regular file");
}

TEST(a_directory_is_made_unless_something_is_there)
{
	PLACE(place);
	bool made;
	assert_ok(fg_make_directory(place.path, FG_PUBLIC, &made));
	assert_true(made && fg_is_directory(place.path));
	assert_ok(fg_make_directory(place.path, FG_PUBLIC, &made));
	assert_false(made);
	assert_int_equal(rmdir(place.path), 0);
	unit_write_text(place.directory, "out", "");
	assert_fails(fg_make_directory(place.path, FG_PUBLIC, &made), "Not a directory");
}

TEST(under_sudo_a_file_belongs_to_the_caller)
{
	PLACE(place);
	if (chown(place.directory, 1234, 567) != 0)
		skip_because("this user may not give files away");
	setenv("SUDO_UID", "1234", 1);
	setenv("SUDO_GID", "567", 1);
	struct fg_new_file file = begin(&place);
	unsetenv("SUDO_UID");
	unsetenv("SUDO_GID");
	assert_ok(fg_new_file_finish(&file));
	struct stat status;
	assert_int_equal(stat(place.path, &status), 0);
	assert_int_equal(status.st_uid, 1234);
	assert_int_equal(status.st_gid, 567);
}

TEST(kernel_files_give_their_numbers_and_fields)
{
	PLACE(place);
	assert_null(fg_read_text("%s", place.path));
	assert_int_equal(errno, ENOENT);
	assert_int_equal(fg_read_number(7, "%s", place.path), 7);
	unit_write_text(place.directory, "out", "-1\n");
	assert_int_equal(fg_read_number(7, "%s", place.path), -1);
	assert_string_equal(fg_find_field("PPid:\t1\nPidx: 2\n\nPid:\t 3", "Pid"), "3");
	assert_null(fg_find_field("PPid:\t1\n", "Pid"));
}

RUN_TESTS(cmocka_unit_test(a_file_is_replaced_only_when_it_is_finished),
	  cmocka_unit_test(an_abandoned_file_leaves_nothing),
	  cmocka_unit_test(publishing_keeps_the_old_file_once_and_writing_goes_on),
	  cmocka_unit_test(a_full_disk_is_reported_and_spares_the_old_file),
	  cmocka_unit_test(a_link_is_replaced_and_not_followed),
	  cmocka_unit_test(a_bad_path_fails_on_opening),
	  cmocka_unit_test(a_directory_is_made_unless_something_is_there),
	  cmocka_unit_test(under_sudo_a_file_belongs_to_the_caller),
	  cmocka_unit_test(kernel_files_give_their_numbers_and_fields))
