#include "drawing.h"
#include "pictures.h"

static const struct fg_flag chart_flags[] = {
	{ 0, "flamechart", NULL, "keep stacks in order of time, or in the input's order",
	  fg_flag_true },
	{ 0 },
};

static struct fg_error *choose_chart(struct fg_outputs *outputs, struct fg_view *view)
{
	if (outputs->instead_of_svg || outputs->per)
		return fg_error_new(FG_ERROR_USAGE, "--flamechart does not go with %s",
				    outputs->per ? "--per" : "--heatmap");
	outputs->instead_of_svg = &fg_chart_format;
	view->in_order = true;
	return NULL;
}

struct fg_error *fg_run_render(struct fg_invocation *invocation)
{
	FG_AUTO(fg_pipeline_deinit) struct fg_pipeline pipeline;
	fg_pipeline_init(&pipeline);
	FG_AUTO(fg_drawing_deinit) struct fg_drawing drawing = { 0 };
	FG_AUTO(fg_outputs_deinit) struct fg_outputs outputs = { .look = &drawing.look };
	bool chart = false;
	const struct fg_flag_group own[] = {
		{ fg_output_flags, &outputs },
		{ fg_picture_flags, &outputs },
		{ chart_flags, &chart },
		{ fg_look_flags, &drawing },
	};
	FG_TRY(fg_pipeline_parse(&pipeline, invocation, own, FG_COUNT(own)));
	if (!pipeline.inputs.len)
		return NULL;
	if (chart)
		FG_TRY(choose_chart(&outputs, &pipeline.view));
	FG_TRY(fg_pictures_choose(&outputs));
	FG_TRY(fg_drawing_start(&drawing, &pipeline.view));
	FG_TRY(fg_outputs_convert(&outputs, &pipeline, "svg"));
	return fg_drawing_finish(&drawing, fg_outputs_mode(&outputs));
}
