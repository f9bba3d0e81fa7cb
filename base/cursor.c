#include <fgtrace/base/cursor.h>

struct fg_cursor fg_cursor_part(struct fg_cursor *cursor, uint64_t size)
{
	const void *bytes = fg_cursor_bytes(cursor, size);
	if (cursor->overrun)
		return (struct fg_cursor){ .overrun = true };
	return fg_cursor_over(bytes, size);
}

const char *fg_cursor_string(struct fg_cursor *cursor)
{
	const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
	if (!end) {
		fg_cursor_fail(cursor);
		return "";
	}
	return fg_cursor_bytes(cursor, (size_t)(end - cursor->at) + 1);
}

uint64_t fg_cursor_varint(struct fg_cursor *cursor)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
		uint8_t byte = *cursor->at++;
		cursor->left--;
		if (shift == 63 && byte > 1)
			break;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	fg_cursor_fail(cursor);
	return 0;
}

int64_t fg_cursor_signed(struct fg_cursor *cursor)
{
	uint64_t coded = fg_cursor_varint(cursor);
	return (int64_t)(coded >> 1 ^ (coded & 1 ? UINT64_MAX : 0));
}
