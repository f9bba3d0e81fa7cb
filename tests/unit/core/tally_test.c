#include "rig.h"

static char *chosen(struct rig *rig, const char *wanted)
{
	fg_words_deinit(&rig->view.events);
	if (wanted)
		fg_words_split(&rig->view.events, wanted, ',');
	FG_AUTO_WORDS struct fg_words names = { 0 };
	FG_AUTO_ERROR struct fg_error *error =
		fg_graph_names_choose(&rig->profile, &rig->view, &names);
	return error ? fg_format("%s; %s", error->message, error->remedy ?: "")
		     : fg_words_join(&names, " ");
}

TEST(widths_go_by_period_and_samples_are_counted_apart)
{
	RIG(rig);
	uint32_t event = rig_event(&rig, "cycles", "cycles");
	uint32_t task = rig_task(&rig, 1, 1, "app", "app");
	rig_sample(&rig, event, task, rig_stack(&rig, "main|rare"), 1000);
	rig_sample(&rig, event, task, rig_stack(&rig, "main|often"), 1);
	rig_sample(&rig, event, task, rig_stack(&rig, "main|often"), 2);
	assert_folded(&rig, "cycles", "app;main;often 3\napp;main;rare 1000\n");
	GRAPH(graph, &rig, "cycles");
	assert_int_equal(fg_graph_total(&graph), 1003);
	assert_int_equal(fg_graph_samples(&graph), 3);
	assert_string_equal(graph.unit, "cycles");
	rig.view.count_samples = true;
	assert_folded(&rig, "cycles", "app;main;often 2\napp;main;rare 1\n");
	GRAPH(counted, &rig, "cycles");
	assert_string_equal(counted.unit, "samples");
}

TEST(each_full_event_name_has_a_graph_of_its_own)
{
	RIG(rig);
	uint32_t task = rig_task(&rig, 1, 1, "app", "app");
	rig_sample(&rig, rig_event(&rig, "sched:sched_switch", "events"), task, 0, 1);
	rig_sample(&rig, rig_event(&rig, "sched:sched_waking", "events"), task, 0, 2);
	rig_event(&rig, "major-faults", "faults");
	assert_text(chosen(&rig, NULL), "sched:sched_switch sched:sched_waking major-faults");
	assert_folded(&rig, "sched:sched_switch", "app 1\n");
	assert_folded(&rig, "sched:sched_waking", "app 2\n");
	assert_folded(&rig, "major-faults", "");
}

TEST(graphs_are_chosen_by_any_spelling_and_keep_their_true_name)
{
	RIG(rig);
	assert_text(chosen(&rig, NULL), "the input has no events; ");
	rig_event(&rig, "context-switches", "switches");
	rig_event(&rig, "cpu-clock", "ns");
	fg_vec_last(&rig.profile.events)->requested = fg_profile_intern(&rig.profile, "cycles");
	assert_text(chosen(&rig, "CS,cpu_cycles,cpu-clock"), "context-switches cpu-clock");
	assert_text(chosen(&rig, "runq"),
		    "the input has no event 'runq'; it has: context-switches, cpu-clock");
	rig_event(&rig, "off-cpu", "ns");
	rig.profile.header.graphs = fg_profile_intern(&rig.profile, "wall,skipped,cpu-clock");
	assert_text(chosen(&rig, NULL), "wall cpu-clock");
}

static uint32_t with_cgroups(struct rig *rig, uint32_t id, const char *cgroups)
{
	struct fg_task task = rig->profile.tasks.items[id];
	task.cgroups = fg_profile_intern(&rig->profile, cgroups);
	return fg_profile_task(&rig->profile, &task);
}

TEST(each_grouping_has_its_root_frames)
{
	static const char *const rows[][2] = {
		{ "process", "db;f 4\nweb;f 3\n" },
		{ "thread", "42;f 4\npool-1-*;f 3\n" },
		{ "pid", "db-20;f 4\nweb-10;f 3\n" },
		{ "tid", "42-20/20;f 4\npool-1-12-10/12;f 2\npool-1-7-10/11;f 1\n" },
		{ "cgroup", "/;db;f 4\n/limited;web;f 2\n/unified;web;f 1\n" },
		{ "cpu", "cpu0;db;f 4\ncpu0;web;f 1\ncpu1;web;f 2\n" },
		{ "host", "box;db;f 4\nbox;web;f 3\n" },
		{ "none", "f 7\n" },
	};
	RIG(rig);
	rig.profile.header.host = fg_profile_intern(&rig.profile, "box");
	rig_event(&rig, "cs", "switches");
	uint32_t tasks[3];
	tasks[0] = with_cgroups(&rig, rig_task(&rig, 10, 11, "web", "pool-1-7"),
				"cpu:/limited\n:/unified");
	tasks[1] = with_cgroups(&rig, rig_task(&rig, 10, 12, "web", "pool-1-12"),
				"cpuset:/pinned\ncpuacct,cpu:/limited\n:/");
	tasks[2] = rig_task(&rig, 20, 20, "db", "42");
	uint32_t stack = rig_stack(&rig, "f");
	fg_array_each(row, rows) {
		assert_ok(fg_view_set_grouping(&rig.view, (*row)[0]));
		rig_restart(&rig);
		for (uint32_t i = 0; i < FG_COUNT(tasks); i++)
			fg_sink_sample(
				&rig.selector.sink,
				&(struct fg_sample){ 0, 1U << i, 0, tasks[i], i % 2, stack });
		assert_folded(&rig, "cs", (*row)[1]);
	}
}

TEST(odd_task_names_stay_whole)
{
	static const char *const names[] = { "UI Worker", "UI_Worker", "[net 0]", "t",
					     "worker 3",  "a;b",       "x\ny",	  "" };
	RIG(rig);
	uint32_t event = rig_event(&rig, "cs", "switches");
	fg_array_each(name, names)
		rig_sample(&rig, event, rig_task(&rig, 7, 7, *name, *name), 0, 1);
	assert_folded(&rig, "cs",
		      "UI_Worker 2\n[net_0] 1\n[unknown] 1\na:b 1\nt 1\nworker_3 1\nx\\x0ay 1\n");
}

TEST(samples_without_a_stack_are_counted)
{
	RIG(rig);
	uint32_t event = rig_event(&rig, "cs", "switches");
	uint32_t task = rig_task(&rig, 1, 1, "app", "app");
	rig_sample(&rig, event, task, 0, 5);
	rig_sample(&rig, event, task, rig_stack(&rig, "f"), 1);
	assert_folded(&rig, "cs", "app 5\napp;f 1\n");
	rig.view.by = FG_BY_NONE;
	assert_folded(&rig, "cs", "[no stack] 5\nf 1\n");
}

TEST(huge_weights_are_exact_and_then_stop_at_the_top)
{
	RIG(rig);
	uint32_t event = rig_event(&rig, "cs", "switches");
	uint32_t task = rig_task(&rig, 1, 1, "app", "app");
	for (int i = 0; i < 5; i++)
		rig_sample(&rig, event, task, rig_stack(&rig, i < 2 ? "a" : "b"), INT64_MAX);
	assert_folded(&rig, "cs", "app;a 18446744073709551614\napp;b 18446744073709551615\n");
	GRAPH(graph, &rig, "cs");
	assert_int_equal(fg_graph_total(&graph), UINT64_MAX);
}

static char *notices_of(struct rig *rig, const char *name)
{
	GRAPH(graph, rig, name);
	struct fg_buffer out = { 0 };
	fg_vec_each(notice, &rig->profile.notices)
		if (fg_graph_has_notice(&graph, notice))
			fg_buffer_add_item(&out, " ", notice->text);
	fg_buffer_printf(&out, ", lost %u", (unsigned)graph.lost);
	return fg_buffer_take(&out);
}

TEST(a_graph_has_the_notices_and_losses_of_the_events_that_it_is_made_from)
{
	static const char *const names[] = { "cs", "cpu-clock", "off-cpu" };
	RIG(rig);
	for (unsigned i = 0; i < FG_COUNT(names); i++) {
		rig_event(&rig, names[i], i ? "ns" : "switches");
		fg_vec_last(&rig.profile.events)->lost = 1U << i;
		fg_profile_notice(&rig.profile, "lost", names[i], NULL, "%s", names[i]);
	}
	fg_profile_notice(&rig.profile, "skipped", "cycles", NULL, "all");
	fg_profile_notice(&rig.profile, "past", NULL, NULL, "withdrawn");
	fg_profile_withdraw_notice(&rig.profile, "past", NULL);
	assert_text(notices_of(&rig, "cs"), "cs all, lost 1");
	assert_text(notices_of(&rig, "runq"), "off-cpu all, lost 4");
	assert_text(notices_of(&rig, "wall"), "cpu-clock off-cpu all, lost 6");
}

TEST(a_notice_about_a_glob_goes_with_its_events_whichever_is_added_first)
{
	RIG(rig);
	rig_event(&rig, "net:sent", "events");
	fg_profile_notice(&rig.profile, "slow", "disk:*", NULL, "early");
	assert_text(notices_of(&rig, "net:sent"), "early, lost 0");
	rig_event(&rig, "disk:done", "events");
	rig_event(&rig, "disk:size", "bytes");
	fg_profile_notice(&rig.profile, "lost", "disk:*", NULL, "late");
	rig_event(&rig, "disk:issue", "events");
	assert_text(notices_of(&rig, "disk:done"), "early late, lost 0");
	assert_text(notices_of(&rig, "disk:issue"), "early late, lost 0");
	assert_text(notices_of(&rig, "*:issue"), "early late, lost 0");
	assert_text(notices_of(&rig, "disk:size"), ", lost 0");
	assert_text(notices_of(&rig, "net:*"), ", lost 0");
}

TEST(a_notice_is_revised_when_its_text_or_its_remedy_changes)
{
	RIG(rig);
	fg_profile_notice(&rig.profile, "lost", NULL, "Wait.", "Some.");
	fg_profile_notice(&rig.profile, "lost", "", "Wait.", "Some.");
	assert_int_equal(rig.profile.notice_revision, 1);
	fg_profile_notice(&rig.profile, "lost", NULL, "Act.", "Some.");
	fg_profile_notice(&rig.profile, "lost", NULL, rig.profile.notices.items[0].remedy, "More.");
	assert_int_equal(rig.profile.notices.len, 1);
	assert_int_equal(rig.profile.notices.items[0].revision, 3);
	assert_string_equal(rig.profile.notices.items[0].remedy, "Act.");
}

RUN_TESTS(cmocka_unit_test(widths_go_by_period_and_samples_are_counted_apart),
	  cmocka_unit_test(each_full_event_name_has_a_graph_of_its_own),
	  cmocka_unit_test(graphs_are_chosen_by_any_spelling_and_keep_their_true_name),
	  cmocka_unit_test(each_grouping_has_its_root_frames),
	  cmocka_unit_test(odd_task_names_stay_whole),
	  cmocka_unit_test(samples_without_a_stack_are_counted),
	  cmocka_unit_test(huge_weights_are_exact_and_then_stop_at_the_top),
	  cmocka_unit_test(a_graph_has_the_notices_and_losses_of_the_events_that_it_is_made_from),
	  cmocka_unit_test(a_notice_about_a_glob_goes_with_its_events_whichever_is_added_first),
	  cmocka_unit_test(a_notice_is_revised_when_its_text_or_its_remedy_changes))
