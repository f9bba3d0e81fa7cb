#include "merge.h"
#include <fgtrace/profile/inputs.h>

static struct fg_error *read_all(struct fg_merger *merger, const struct fg_words *paths)
{
	fg_vec_each(path, paths)
		FG_TRY(fg_merger_read(merger,
				      &(struct fg_part){ *path, paths->len > 1 ? *path : NULL }));
	return NULL;
}

struct fg_error *fg_read_inputs(const struct fg_words *paths, const struct fg_reading *reading,
				bool *estimated)
{
	*estimated = false;
	if (paths->len == 1 && !reading->view->time.text)
		return fg_read_input(paths->items[0], reading);
	struct fg_merger *merger = fg_merger_create(reading);
	struct fg_error *error = read_all(merger, paths) ?: fg_merger_finish(merger, estimated);
	fg_merger_destroy(merger);
	return error;
}
