#include "waits_stack.h"
#include <fgtrace/base/text.h>
#include <fgtrace/profile/frames.h>
#include <string.h>

/* In bytes, since no character takes more columns than it has bytes. */
#define WIDTH 100
#define LONGEST_NAME 60

/* Frames that every wait, waking or thread has, as patterns parted by spaces. */
static const char plumbing[] =
	"__schedule schedule __sched_text_start schedule_timeout* schedule_hrtimeout* "
	"schedule_preempt_disabled preempt_schedule* try_to_wake_up ttwu_* wake_up_* __wake_up* "
	"*_wake_function entry_SYSCALL* do_syscall_64 x64_sys_call system_call* tracesys el0* "
	"do_el0_svc invoke_syscall* ret_from_fork* kthread asm_* irqentry_exit* "
	"*exit_to_user_mode* syscall *syscall_cancel* *futex_abstimed_wait* *lll_lock_wa[ik]* "
	"start_thread clone clone3 __clone* thread_start _start __libc_start_* \\[libc.so* "
	"\\[libc-* \\[libpthread*";

static void cut(char *text, size_t most)
{
	if (strlen(text) <= most)
		return;
	size_t size = most - strlen("...");
	while (size && ((uint8_t)text[size] & 0xc0) == 0x80)
		size--;
	memcpy(text + size, "...", sizeof("..."));
}

void fg_print_line(FILE *out, const char *format, ...)
{
	FG_AUTO_BUFFER struct fg_buffer raw = { 0 };
	fg_buffer_add_arguments(&raw, format);
	FG_AUTO_FREE char *safe = fg_printable(fg_buffer_text(&raw));
	cut(safe, WIDTH);
	fprintf(out, "%s\n", safe);
}

static bool is_address(const char *name)
{
	return name[0] == '[' && strstr(name, "+0x");
}

/* In a stripped program they would crowd out the names. The innermost tells stacks apart. */
static void elide_addresses(struct fg_words *names)
{
	size_t last_name = 0;
	for (size_t i = 0; i < names->len; i++)
		last_name = is_address(names->items[i]) ? last_name : i;
	FG_AUTO_WORDS struct fg_words all = *names;
	*names = (struct fg_words){ 0 };
	bool seen = false;
	for (size_t i = 0; i < all.len; i++) {
		bool elided = seen && i < last_name && is_address(all.items[i]);
		seen |= is_address(all.items[i]);
		if (!elided || !fg_text_equal(*fg_vec_last(names), ".."))
			fg_words_add(names, elided ? ".." : all.items[i]);
	}
}

/* If all of the frames are plumbing, they are better than none. */
static void collect(const struct fg_profile *profile, uint32_t stack, bool kernel,
		    struct fg_words *names)
{
	FG_AUTO_BUFFER struct fg_buffer raw = { 0 };
	for (int pass = 0; pass < 2 && !names->len; pass++) {
		for (uint32_t at = stack; at; at = profile->stacks.items[at].parent) {
			uint32_t location = profile->stacks.items[at].location;
			if ((profile->locations.items[location].kind == FG_LOCATION_KERNEL) !=
			    kernel)
				continue;
			raw.len = 0;
			fg_add_location_name(&raw, profile, location);
			FG_AUTO_FREE char *name = fg_printable(fg_buffer_text(&raw));
			cut(name, LONGEST_NAME);
			bool repeats = names->len && fg_text_equal(*fg_vec_last(names), name);
			if (!repeats && (pass || !fg_fits(plumbing, name)))
				fg_words_add(names, name);
		}
	}
}

static void print_frames(FILE *out, const char *label, const struct fg_words *names, unsigned lines)
{
	const size_t room = WIDTH - FG_LABEL_WIDTH - strlen(" ") - strlen(" < ...");
	FG_AUTO_BUFFER struct fg_buffer line = { 0 };
	for (size_t next = 0; next < names->len && lines--; label = "<") {
		line.len = 0;
		do
			fg_buffer_add_item(&line, " < ", names->items[next++]);
		while (next < names->len &&
		       line.len + strlen(" < ") + strlen(names->items[next]) <= room);
		fg_print_line(out, "%*s %s%s", FG_LABEL_WIDTH, label, fg_buffer_text(&line),
			      !lines && next < names->len ? " < ..." : "");
	}
}

/* Leaves `kernel` empty if its frames had to stand in for the others. */
static void choose(const struct fg_profile *profile, uint32_t stack, struct fg_words *chosen,
		   struct fg_words *kernel)
{
	collect(profile, stack, false, chosen);
	elide_addresses(chosen);
	collect(profile, stack, true, kernel);
	/* A lone frame in brackets, a marker or a bare address, says less than the kernel. */
	if (!kernel->len || chosen->len > 1 || (chosen->len && chosen->items[0][0] != '['))
		return;
	if (chosen->len)
		fg_words_add(kernel, chosen->items[0]);
	fg_words_deinit(chosen);
	*chosen = *kernel;
	*kernel = (struct fg_words){ 0 };
}

void fg_print_stack(FILE *out, const char *label, const struct fg_profile *profile, uint32_t stack,
		    unsigned lines, bool with_kernel)
{
	FG_AUTO_WORDS struct fg_words chosen = { 0 };
	FG_AUTO_WORDS struct fg_words kernel = { 0 };
	choose(profile, stack, &chosen, &kernel);
	print_frames(out, label, &chosen, lines);
	if (with_kernel)
		print_frames(out, "kernel:", &kernel, 1);
}

char *fg_spell_stack(const struct fg_profile *profile, uint32_t stack)
{
	FG_AUTO_WORDS struct fg_words chosen = { 0 };
	FG_AUTO_WORDS struct fg_words kernel = { 0 };
	choose(profile, stack, &chosen, &kernel);
	return fg_words_join(&chosen, " < ");
}
