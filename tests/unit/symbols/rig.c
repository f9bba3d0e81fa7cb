#include "rig.h"
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/units.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

int rig_set_up(void **state)
{
	struct rig *rig = fg_new(struct rig);
	rig->directory = unit_make_directory();
	fg_profile_init(&rig->profile);
	rig_restart(rig, false);
	*state = rig;
	return 0;
}

int rig_tear_down(void **state)
{
	struct rig *rig = *state;
	if (rig->child) {
		close(rig->to_child);
		waitpid(rig->child, NULL, 0);
	}
	fg_symbols_destroy(rig->symbols);
	fg_profile_deinit(&rig->profile);
	unit_remove_directory(rig->directory);
	fg_words_deinit(&rig->kept);
	free(rig);
	return 0;
}

void rig_restart(struct rig *rig, bool real)
{
	fg_symbols_destroy(rig->symbols);
	fg_profile_deinit(&rig->profile);
	fg_profile_init(&rig->profile);
	rig->symbols = fg_symbols_create(&rig->profile, real ? "/proc" : rig_path(rig, "proc"),
					 real ? "/sys" : rig_path(rig, "sys"));
}

void rig_catch_up(struct rig *rig)
{
	fg_symbols_advance(rig->symbols, fg_clock_ns(CLOCK_MONOTONIC));
}

unsigned rig_open_files(struct rig *rig, const char *name)
{
	const char *path = rig_path(rig, name);
	unsigned count = 0;
	for (int fd = 0; fd < 1024; fd++) {
		FG_AUTO_FREE char *target = fg_read_link("/proc/self/fd/%d", fd);
		count += target && fg_starts_with(target, path);
	}
	return count;
}

const char *rig_format(struct rig *rig, const char *format, ...)
{
	struct fg_buffer text = { 0 };
	fg_buffer_add_arguments(&text, format);
	fg_vec_push(&rig->kept, fg_buffer_take(&text));
	return *fg_vec_last(&rig->kept);
}

const char *rig_fixture(struct rig *rig, const char *name)
{
	const char *path = rig_format(rig, FIXTURES "/%s", name);
	assert_true(
		fg_is_directory(rig_format(rig, "%.*s", (int)(fg_base_name(path) - path), path)));
	if (access(path, F_OK) != 0) {
		print_message("# skipped: the tool that builds %s is not installed\n", name);
		skip();
	}
	return path;
}

const char *rig_path(struct rig *rig, const char *name)
{
	return rig_format(rig, "%s/%s", rig->directory, name);
}

struct fg_buffer rig_read(const char *path)
{
	struct fg_buffer bytes = { 0 };
	FG_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_int_equal(fg_read_fd(fd, SIZE_MAX, &bytes), 0);
	return bytes;
}

const char *rig_copy(struct rig *rig, const char *fixture, const char *name)
{
	FG_AUTO_BUFFER struct fg_buffer bytes = rig_read(rig_fixture(rig, fixture));
	unit_write_file(rig->directory, name, bytes.bytes, bytes.len);
	const char *path = rig_path(rig, name);
	assert_int_equal(chmod(path, 0755), 0);
	return path;
}

static const char *make_way(struct rig *rig, const char *name)
{
	const char *path = rig_path(rig, name);
	unlink(path);
	unit_write_text(rig->directory, name, "");
	assert_int_equal(unlink(path), 0);
	return path;
}

const char *rig_link(struct rig *rig, const char *target, const char *name)
{
	const char *path = make_way(rig, name);
	assert_int_equal(symlink(target, path), 0);
	return path;
}

const char *rig_fifo(struct rig *rig, const char *name)
{
	const char *path = make_way(rig, name);
	assert_int_equal(mkfifo(path, 0666), 0);
	return path;
}

void rig_give_root(struct rig *rig, uint32_t pid, const char *name)
{
	make_way(rig, rig_format(rig, "%s/tmp/anything", name));
	rig_link(rig, rig_path(rig, name), rig_format(rig, "proc/%u/root", pid));
}

struct opened {
	int fd;
	Elf *elf;
};

static void close_elf(struct opened *opened)
{
	elf_end(opened->elf);
	close(opened->fd);
}

static struct opened open_elf(const char *path)
{
	elf_version(EV_CURRENT);
	struct opened opened = { open(path, O_RDONLY | O_CLOEXEC) };
	opened.elf = elf_begin(opened.fd, ELF_C_READ, NULL);
	assert_non_null(opened.elf);
	return opened;
}

uint64_t rig_offset(const char *path, uint64_t address)
{
	FG_AUTO(close_elf) struct opened file = open_elf(path);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file.elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_addr &&
		    address - header.sh_addr < header.sh_size)
			return address - header.sh_addr + header.sh_offset;
	fail_msg("no section of %s holds %zx", path, (size_t)address);
	return 0;
}

struct place rig_section(const char *path, const char *name)
{
	FG_AUTO(close_elf) struct opened file = open_elf(path);
	size_t names;
	assert_int_equal(elf_getshdrstrndx(file.elf, &names), 0);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file.elf, section));)
		if (gelf_getshdr(section, &header) &&
		    fg_text_equal(elf_strptr(file.elf, names, header.sh_name), name))
			return (struct place){ header.sh_offset, header.sh_size, header.sh_addr };
	return (struct place){ 0 };
}

struct place rig_symbol(const char *path, const char *symbol)
{
	FG_AUTO(close_elf) struct opened file = open_elf(path);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file.elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		GElf_Sym row;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &row); i++)
			if (row.st_shndx &&
			    fg_text_equal(elf_strptr(file.elf, header.sh_link, row.st_name),
					  symbol))
				return (struct place){ rig_offset(path, row.st_value), row.st_size,
						       row.st_value };
	}
	fail_msg("%s has no symbol %s", path, symbol);
	return (struct place){ 0 };
}

struct fg_mapped rig_by_inode(const char *path)
{
	struct stat status;
	assert_int_equal(stat(path, &status), 0);
	return (struct fg_mapped){
		.pid = GONE,
		.start = 0x7f0000000000,
		.end = 0x7f0010000000,
		.path = path,
		.major = major(status.st_dev),
		.minor = minor(status.st_dev),
		.inode = status.st_ino,
	};
}

struct fg_mapped rig_by_build_id(struct rig *rig, const char *path)
{
	FG_AUTO(close_elf) struct opened file = open_elf(path);
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(file.elf, &id);
	assert_true(size > 0);
	fg_vec_push(&rig->kept, fg_memdup(id, (size_t)size));
	struct fg_mapped mapped = rig_by_inode(path);
	mapped.inode = mapped.major = mapped.minor = 0;
	mapped.build_id = (const uint8_t *)*fg_vec_last(&rig->kept);
	mapped.build_id_size = (size_t)size;
	return mapped;
}

const char *rig_build_id(struct rig *rig, const char *path)
{
	struct fg_mapped mapped = rig_by_build_id(rig, path);
	const char *text = "";
	for (size_t i = 0; i < mapped.build_id_size; i++)
		text = rig_format(rig, "%s%02x", text, mapped.build_id[i]);
	return text;
}

struct fg_mapped rig_live_mapping(struct rig *rig, int pid, const char *path)
{
	FG_AUTO_FREE char *maps = fg_read_text("/proc/%d/maps", pid);
	for (char *rest = maps; rest;) {
		char *at = strsep(&rest, "\n");
		const char *found = strstr(at, path);
		if (!found || !strstr(at, " r-x"))
			continue;
		struct fg_mapped mapped = { .pid = (uint32_t)pid,
					    .path = rig_format(rig, "%s", found) };
		mapped.start = strtoull(at, &at, 16);
		mapped.end = strtoull(at + 1, &at, 16);
		mapped.offset = strtoull(at + strlen(" r-xp"), &at, 16);
		mapped.major = (uint32_t)strtoul(at, &at, 16);
		mapped.minor = (uint32_t)strtoul(at + 1, &at, 16);
		mapped.inode = strtoull(at, NULL, 10);
		return mapped;
	}
	fail_msg("process %d does not map %s", pid, path);
	return (struct fg_mapped){ 0 };
}

bool rig_run(struct rig *rig, const char *path, bool (*prepare)(struct rig *rig))
{
	int input[2];
	int output[2];
	assert_int_equal(pipe2(input, O_CLOEXEC), 0);
	assert_int_equal(pipe2(output, O_CLOEXEC), 0);
	rig->child = fork();
	assert_true(rig->child >= 0);
	if (!rig->child) {
		if (dup2(input[0], 0) == 0 && dup2(output[1], 1) == 1 && (!prepare || prepare(rig)))
			execl(path, path, NULL);
		_exit(1);
	}
	close(input[0]);
	close(output[1]);
	rig->to_child = input[1];
	char byte;
	bool running = read(output[0], &byte, 1) == 1;
	close(output[0]);
	return running;
}

struct fg_image *rig_image(struct rig *rig, struct fg_mapped mapped)
{
	return fg_symbols_image(rig->symbols, &mapped);
}

const char *rig_name(struct rig *rig, struct fg_image *image, uint64_t offset)
{
	return fg_profile_function(&rig->profile, fg_symbols_locate(rig->symbols, image, offset));
}

const struct fg_name *rig_name_row(struct rig *rig, uint32_t location)
{
	return &rig->profile.names.items[rig->profile.locations.items[location].name];
}

const struct fg_binary *rig_binary(struct rig *rig, uint32_t location)
{
	return &rig->profile.binaries.items[rig->profile.locations.items[location].binary];
}

const char *rig_notice(struct rig *rig, const char *code)
{
	const char *text = "";
	fg_vec_each(notice, &rig->profile.notices)
		if (*notice->text && (!code || fg_text_equal(notice->code, code)))
			text = rig_format(rig, "%s%s %s", text, notice->text, notice->remedy);
	return text;
}
