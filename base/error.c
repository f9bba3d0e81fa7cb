#include <errno.h>
#include <fgtrace/base/buffer.h>
#include <fgtrace/base/error.h>
#include <stdlib.h>
#include <string.h>

struct fg_error *fg_error_new(enum fg_error_code code, const char *format, ...)
{
	struct fg_buffer message = { 0 };
	fg_buffer_add_arguments(&message, format);
	struct fg_error *error = fg_new(struct fg_error);
	error->code = code;
	error->message = fg_buffer_take(&message);
	return error;
}

struct fg_error *fg_error_os(int errnum, const char *format, ...)
{
	FG_AUTO_BUFFER struct fg_buffer what = { 0 };
	fg_buffer_add_arguments(&what, format);
	bool denied = errnum == EACCES || errnum == EPERM;
	struct fg_error *error = fg_error_new(denied ? FG_ERROR_PERMISSION : FG_ERROR_FAILURE,
					      "%s: %s", fg_buffer_text(&what), strerror(errnum));
	error->errnum = errnum;
	return error;
}

struct fg_error *fg_error_within(struct fg_error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	struct fg_buffer message = { 0 };
	fg_buffer_add_arguments(&message, format);
	fg_buffer_printf(&message, ": %s", error->message);
	free(error->message);
	error->message = fg_buffer_take(&message);
	return error;
}

struct fg_error *fg_error_advise(struct fg_error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	struct fg_buffer remedy = { 0 };
	fg_buffer_add_arguments(&remedy, format);
	free(error->remedy);
	error->remedy = fg_buffer_take(&remedy);
	return error;
}

struct fg_error *fg_error_copy(const struct fg_error *error)
{
	struct fg_error *copy = fg_memdup(error, sizeof(*error));
	copy->message = fg_strdup(error->message);
	copy->remedy = error->remedy ? fg_strdup(error->remedy) : NULL;
	return copy;
}

struct fg_error *fg_error_first(struct fg_error *earlier, struct fg_error *later)
{
	if (!earlier)
		return later;
	fg_error_destroy(later);
	return earlier;
}

void fg_error_destroy(struct fg_error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->remedy);
	free(error);
}

void fg_error_destroy_at(struct fg_error **error)
{
	fg_error_destroy(fg_steal(*error));
}
