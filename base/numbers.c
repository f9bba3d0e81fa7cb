#include <fgtrace/base/numbers.h>
#include <stdlib.h>
#include <string.h>

uint64_t fg_keyed_number(const char *text, const char *key)
{
	size_t size = strlen(key);
	for (const char *at = text; at && (at = strstr(at, key)); at++)
		if ((at == text || at[-1] == '\n') && (at[size] == ' ' || at[size] == ':'))
			return strtoull(at + size + 1, NULL, 10);
	return 0;
}

size_t fg_scan_numbers(const char *text, uint64_t *numbers, size_t most)
{
	memset(numbers, 0, most * sizeof(*numbers));
	size_t count = 0;
	for (char *end; text && count < most; text = end) {
		numbers[count] = strtoull(text, &end, 0);
		if (end == text)
			break;
		count++;
	}
	return count;
}
