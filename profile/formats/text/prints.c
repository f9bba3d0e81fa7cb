#include "prints.h"

struct fg_printed_stack {
	uint32_t task, stack;
	uint64_t print;	 /* the last one that had it, from 1 */
	uint64_t latest; /* its count in that print */
	uint64_t sum;	 /* over all prints */
	bool again;	 /* it is in that print more than once */
	/*
	 * Its largest entry in that print, and in the one before, or 0. Entries are compared, not
	 * their sums, because two prints with nothing between them can look like one.
	 */
	uint64_t peak, previous_peak;
};

void fg_prints_deinit(struct fg_prints *prints)
{
	fg_vec_deinit(&prints->stacks);
	fg_vec_deinit(&prints->members);
	fg_map_deinit(&prints->index);
}

void fg_prints_add(struct fg_prints *prints, uint32_t task, uint32_t stack, uint64_t value)
{
	uint64_t place = fg_map_get(&prints->index, fg_pair(task, stack));
	if (!place) {
		fg_vec_push(&prints->stacks,
			    (struct fg_printed_stack){ .task = task, .stack = stack });
		place = prints->stacks.len;
		fg_map_put(&prints->index, fg_pair(task, stack), place);
	}
	struct fg_printed_stack *row = &prints->stacks.items[place - 1];
	struct fg_print *print = &prints->current;
	row->again = row->print == prints->count + 1;
	if (!row->again) {
		bool kept = row->print && row->print == prints->count;
		prints->repeats |= row->print != 0;
		print->kept += kept;
		row->previous_peak = kept ? row->peak : 0;
		row->print = prints->count + 1;
		row->latest = row->peak = 0;
		fg_vec_push(&prints->members, (uint32_t)(place - 1));
	}
	row->peak = fg_max(row->peak, value);
	row->latest = fg_add_capped(row->latest, value);
	row->sum = fg_add_capped(row->sum, value);
}

bool fg_prints_current_has(const struct fg_prints *prints, uint32_t task, uint32_t stack)
{
	uint64_t place = fg_map_get(&prints->index, fg_pair(task, stack));
	return place && prints->stacks.items[place - 1].print == prints->count + 1;
}

/* print(@map, 10) shows only the largest counts, so a stack can drop out without any clearing. */
static bool is_next_top_list(const struct fg_print *before, const struct fg_print *after)
{
	return after->stacks == before->stacks && 2 * after->kept >= after->stacks &&
	       after->least >= before->least && after->total > before->total;
}

void fg_prints_end(struct fg_prints *prints, bool whole)
{
	if (!prints->members.len)
		return;
	struct fg_print *print = &prints->current;
	print->stacks = prints->members.len;
	print->least = UINT64_MAX;
	print->doubled = true;
	bool fell = false;
	fg_vec_each(place, &prints->members) {
		const struct fg_printed_stack *row = &prints->stacks.items[*place];
		print->doubled &= row->again;
		fell |= row->peak < row->previous_peak;
		print->least = fg_min(print->least, row->peak);
		print->total = fg_add_capped(print->total, row->latest);
	}
	bool vanished = print->kept < prints->previous.stacks &&
			!is_next_top_list(&prints->previous, print);
	/* A broken print may lack any stack. Its counts are used only if there are no others. */
	if (whole ? fell || vanished : fell && prints->count == 1)
		prints->cleared = true;
	prints->previous = *print;
	*print = (struct fg_print){ 0 };
	prints->members.len = 0;
	prints->count++;
}

void fg_prints_send(struct fg_prints *prints, struct fg_builder *builder, uint32_t event,
		    const char *name)
{
	fg_prints_end(prints, true);
	fg_vec_each(row, &prints->stacks)
		fg_builder_sample(builder,
				  (struct fg_sample){
					  .weight = prints->cleared ? row->sum : row->latest,
					  .event = event,
					  .task = row->task,
					  .stack = row->stack,
				  });
	struct fg_profile *profile = builder->profile;
	const char *subject =
		builder->error ? NULL : fg_profile_text(profile, profile->events.items[event].name);
	if (subject && prints->may_run_on && prints->previous.doubled && !prints->cleared)
		fg_profile_notice(
			profile, "unparted-prints", subject,
			"Call time() before each print(), or run bpftrace with -f json.",
			"%s has each of its stacks more than once, and they are added up, as for "
			"several processes. If they are prints of a map that was never cleared, "
			"the sums are too large.",
			name);
	if (subject && prints->repeats)
		fg_profile_notice(
			profile, "repeated-prints", subject,
			"To see one print alone, cut it out of the file.",
			"%s was printed several times. %s", name,
			prints->cleared
				? "Its counts start afresh, so the prints are added up."
				: "Its counts never fall, so they are taken for running totals, "
				  "and the last of each is shown.");
	fg_prints_deinit(prints);
	*prints = (struct fg_prints){ 0 };
}
