#include "finder.h"
#include "proc_entry.h"
#include <errno.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/text.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

/* overlayfs may put a layer's number in the top bits of an inode's. */
#define INODE_BITS ((UINT64_C(1) << 48) - 1)

enum fit {
	FIT_NONE,
	FIT_LIKELY, /* all but the device, on a file system where that differs */
	FIT_CERTAIN,
};

struct search {
	const struct fg_wanted *wanted;
	struct fg_couriers *couriers;
	struct fg_elf found;
	enum fit fit;
	bool usable, ambiguous;
	int failure;
};

void fg_finder_init(struct fg_finder *finder, const char *proc, size_t most_roots)
{
	*finder = (struct fg_finder){ .proc = proc, .most_roots = most_roots };
	finder->our_root = fg_foreign_key("/");
}

void fg_finder_deinit(struct fg_finder *finder)
{
	fg_vec_each(root, &finder->roots)
		fg_close_at(&root->fd);
	fg_vec_deinit(&finder->roots);
	fg_couriers_deinit(&finder->couriers);
}

static int open_root(const struct fg_finder *finder, uint32_t pid, uint64_t *key)
{
	FG_AUTO_FREE char *path =
		fg_format("%s/%u/root", finder->proc, fg_proc_entry(finder->proc, pid));
	return fg_foreign_directory(NULL, FG_OUR_ROOT, path, key);
}

uint64_t fg_finder_note_root(struct fg_finder *finder, uint32_t pid)
{
	uint64_t key;
	FG_AUTO_CLOSE int fd = finder->past ? -1 : open_root(finder, pid, &key);
	if (fd < 0 || key == finder->our_root)
		return 0;
	struct fg_root *place = NULL;
	fg_vec_each(root, &finder->roots)
		if (!place || root->key == key ||
		    (place->key != key && root->last_seen < place->last_seen))
			place = root;
	if (place && (place->key == key || finder->roots.len >= finder->most_roots))
		fg_close_at(&place->fd);
	else
		place = fg_vec_at(&finder->roots, finder->roots.len);
	*place = (struct fg_root){ key, ++finder->clock, fd };
	fd = -1;
	return key;
}

int fg_finder_root(const struct fg_finder *finder, uint64_t key)
{
	fg_vec_each(root, &finder->roots)
		if (root->key == key)
			return root->fd;
	return FG_OUR_ROOT;
}

/* An inode that is still mapped cannot have been reused, and deleting it moves its change time. */
static bool is_newer_than_mapping(const struct fg_foreign *file, const struct fg_mapped *mapped,
				  bool still_mapped)
{
	return mapped->wall_time && file->changed > mapped->wall_time &&
	       (!still_mapped || file->modified > mapped->wall_time);
}

static enum fit judge(const struct fg_wanted *wanted, const struct fg_elf *elf, bool still_mapped)
{
	const struct fg_mapped *mapped = &wanted->mapped;
	const struct fg_foreign *file = &elf->file;
	if (wanted->build_id.text[0])
		return fg_is_recorded_id(wanted->build_id.text, elf->build_id.text) ? FIT_CERTAIN
										    : FIT_NONE;
	/* Runtimes keep writing to the files that they generate code in. */
	bool is_elf = elf->word_size;
	if ((is_elf && is_newer_than_mapping(file, mapped, still_mapped)) ||
	    (wanted->deleted && !still_mapped))
		return FIT_NONE;
	if (!mapped->inode)
		return FIT_CERTAIN;
	if (file->inode == mapped->inode && file->device == makedev(mapped->major, mapped->minor))
		return FIT_CERTAIN;
	if ((file->inode ^ mapped->inode) & INODE_BITS ||
	    fg_foreign_file_system(file) == FG_FILE_SYSTEM_PLAIN)
		return FIT_NONE;
	return FIT_LIKELY;
}

/* Of the reasons why each place failed, keeps the one that tells the user most. */
static void note_failure(struct search *search, int failure)
{
	static const int rising[] = { 0, ENOENT, ESTALE, EACCES, ETIMEDOUT, ENFILE, EMFILE };
	size_t old = 2, new = 2;
	for (size_t i = 0; i < FG_COUNT(rising); i++) {
		old = rising[i] == search->failure ? i : old;
		new = rising[i] == failure ? i : new;
	}
	if (new > old)
		search->failure = failure;
}

static void try_path(struct search *search, int root, const char *path, bool still_mapped)
{
	if (search->fit == FIT_CERTAIN)
		return;
	FG_AUTO_ELF struct fg_elf elf;
	int failure = fg_elf_open_by(search->couriers, &elf, root, path);
	if (failure && failure != ENOEXEC) {
		/* That a link in /proc is refused says nothing about the file. */
		if (!still_mapped || failure == ETIMEDOUT || fg_lacks_descriptor(failure))
			note_failure(search, failure);
		return;
	}
	enum fit fit = judge(search->wanted, &elf, still_mapped);
	if (fit == FIT_NONE)
		note_failure(search, ESTALE);
	if (fit == FIT_LIKELY && search->fit == FIT_LIKELY)
		search->ambiguous |= !fg_elf_same(&search->found, &elf);
	if (fit > search->fit) {
		fg_elf_deinit(&search->found);
		search->found = elf;
		search->fit = fit;
		search->usable = !failure;
		search->ambiguous = false;
		elf = (struct fg_elf){ 0 };
	}
}

static bool has_identity(const struct fg_wanted *wanted)
{
	return wanted->build_id.text[0] || wanted->mapped.inode;
}

static bool names_wanted_path(const char *text, const struct fg_wanted *wanted)
{
	if (!text || !fg_starts_with(text, wanted->mapped.path))
		return false;
	text += strlen(wanted->mapped.path);
	return !*text || fg_text_equal(text, FG_DELETED);
}

static void try_link(struct search *search, const char *link)
{
	if (search->fit != FIT_NONE)
		return;
	/* The process may have mapped something else there since, or have run another program. */
	FG_AUTO_FREE char *target = fg_read_link("%s", link);
	bool same_path = names_wanted_path(target, search->wanted);
	if (!same_path && !has_identity(search->wanted))
		return;
	int failure = search->failure;
	try_path(search, FG_OUR_ROOT, link, true);
	if (!same_path && search->failure == ESTALE)
		search->failure = failure;
}

/* What the process's own view gives outranks a likeness anywhere else. */
static bool try_process(struct search *search, const struct fg_finder *finder)
{
	const struct fg_mapped *mapped = &search->wanted->mapped;
	uint32_t entry = fg_proc_entry(finder->proc, mapped->pid);
	FG_AUTO_FREE char *range = fg_format("%s/%u/map_files/%" PRIx64 "-%" PRIx64, finder->proc,
					     entry, mapped->start, mapped->end);
	try_link(search, range);
	FG_AUTO_FREE char *program = fg_format("%s/%u/exe", finder->proc, entry);
	try_link(search, program);
	if (search->fit != FIT_NONE)
		return true;
	uint64_t key;
	FG_AUTO_CLOSE int root = open_root(finder, mapped->pid, &key);
	if (root >= 0 && (has_identity(search->wanted) || mapped->wall_time))
		try_path(search, root, mapped->path, false);
	return root >= 0;
}

static void search_present(struct search *search, const struct fg_finder *finder)
{
	const struct fg_wanted *wanted = search->wanted;
	const char *path = wanted->mapped.path;
	bool alive = try_process(search, finder);
	if (search->fit == FIT_NONE && has_identity(wanted)) {
		try_path(search, FG_OUR_ROOT, path, false);
		fg_vec_each(root, &finder->roots)
			if (!wanted->hopeless)
				try_path(search, root->fd, path, false);
	} else if (search->fit == FIT_NONE && !alive && wanted->mapped.wall_time &&
		   !finder->roots.len) {
		/* On a host without containers, a path and a time are an identity. */
		try_path(search, FG_OUR_ROOT, path, false);
	}
}

static void search_past_by_id(struct search *search, const struct fg_past *past)
{
	const struct fg_wanted *wanted = search->wanted;
	if (past->root != FG_OUR_ROOT)
		try_path(search, past->root, wanted->mapped.path, false);
	int failure = search->failure;
	try_path(search, FG_OUR_ROOT, wanted->mapped.path, false);
	/* That this host has another file there says nothing about another host's. */
	if (!fg_past_is_ours(past) && !fg_lacks_descriptor(search->failure))
		search->failure = failure;
	if (search->fit == FIT_NONE &&
	    fg_past_open_cached(past, &search->found, wanted->build_id.text, "elf")) {
		search->fit = FIT_CERTAIN;
		search->usable = true;
	}
}

/* Without a build id there is the user's word, and on the host itself the inode and the time. */
static void search_past_by_path(struct search *search, struct fg_past *past)
{
	const struct fg_wanted *wanted = search->wanted;
	if (past->root != FG_OUR_ROOT) {
		struct fg_wanted vouched = { .deleted = wanted->deleted };
		search->wanted = &vouched;
		try_path(search, past->root, wanted->mapped.path, false);
		search->wanted = wanted;
		past->took_on_trust |= search->usable;
	}
	bool ours = fg_past_is_ours(past);
	if (ours || (!past->host && wanted->mapped.inode))
		try_path(search, FG_OUR_ROOT, wanted->mapped.path, false);
	if (!ours)
		search->failure = ENOKEY;
}

int fg_finder_open(struct fg_finder *finder, const struct fg_wanted *wanted, struct fg_elf *elf)
{
	struct search search = { wanted, finder->past ? NULL : &finder->couriers };
	if (!finder->past)
		search_present(&search, finder);
	else if (wanted->build_id.text[0])
		search_past_by_id(&search, finder->past);
	else
		search_past_by_path(&search, finder->past);
	if (search.ambiguous || !search.usable)
		fg_elf_deinit(&search.found);
	*elf = search.found;
	if (search.fit == FIT_NONE)
		return search.failure ?: ENOENT;
	if (search.ambiguous)
		return ESTALE;
	return search.usable ? 0 : ENOEXEC;
}
