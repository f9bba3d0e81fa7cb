#include "input.h"
#include <errno.h>
#include <fcntl.h>
#include <fgtrace/base/file.h>
#include <fgtrace/base/text.h>
#include <string.h>
#include <unistd.h>

#define READ_SIZE ((size_t)256 << 10)

static const struct fg_reader formats[] = {
	{ fg_fgt_recognise, fg_fgt_read },
};

size_t fg_input_fill(struct fg_input *input, size_t size)
{
	struct fg_buffer *buffer = &input->buffer;
	while (buffer->len - input->at < size && !input->ended) {
		if (input->at) {
			buffer->len -= input->at;
			memmove(buffer->bytes, buffer->bytes + input->at, buffer->len);
			input->at = 0;
		}
		ssize_t got = read(input->fd, fg_buffer_room(buffer, READ_SIZE), READ_SIZE);
		if (got > 0) {
			buffer->len += (size_t)got;
		} else if (!got || errno != EINTR) {
			input->failure = got ? errno : 0;
			input->ended = true;
		}
	}
	return buffer->len - input->at;
}

void fg_input_consume(struct fg_input *input, size_t size)
{
	input->at += size;
	input->offset += size;
}

static struct fg_error *read_any_format(struct fg_input *input, const struct fg_reading *reading)
{
	if (!fg_input_fill(input, 1))
		return fg_error_new(FG_ERROR_FORMAT, "it is empty");
	if (reading->extra && reading->extra->recognise(input))
		return reading->extra->read(input, reading);
	fg_array_each(format, formats)
		if (format->recognise(input))
			return format->read(input, reading);
	return fg_error_new(FG_ERROR_FORMAT, "it is not a recording made by fgtrace");
}

struct fg_error *fg_read_input(const char *path, const struct fg_reading *reading)
{
	bool standard = fg_text_equal(path, "-");
	FG_AUTO_FREE char *name = NULL;
	if (!standard && fg_is_directory(path))
		name = fg_format("%s%s" FG_RECORDING_NAME, path,
				 fg_ends_with(path, "/") ? "" : "/");
	else
		name = fg_strdup(standard ? "standard input" : path);
	FG_AUTO_CLOSE int fd = standard ? dup(STDIN_FILENO) : open(name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fg_error_os(errno, "cannot read %s", name);

	struct fg_input input = { .fd = fd };
	struct fg_error *error = read_any_format(&input, reading);
	fg_buffer_deinit(&input.buffer);
	if (input.failure)
		return fg_error_first(fg_error_os(input.failure, "cannot read %s", name), error);
	if (error && error->code == FG_ERROR_FORMAT)
		return fg_error_within(error, "cannot read %s", name);
	return error;
}
