#include "spans.h"
#include <string.h>

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

static uint64_t address_at(const void *items, size_t index, size_t item_size)
{
	uint64_t address;
	memcpy(&address, (const char *)items + index * item_size, sizeof(address));
	return address;
}

static void sort_by_digit(const char *from, char *to, size_t count, size_t item_size,
			  unsigned shift)
{
	size_t places[DIGITS + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		places[(address_at(from, i, item_size) >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++) {
		size_t place = places[(address_at(from, i, item_size) >> shift) % DIGITS]++;
		memcpy(to + place * item_size, from + i * item_size, item_size);
	}
}

/* By radix: the addresses of one binary differ in few bits, so three passes usually do. */
void fg_sort_addresses(void *items, size_t count, size_t item_size)
{
	uint64_t differing = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		uint64_t before = address_at(items, i - 1, item_size);
		uint64_t address = address_at(items, i, item_size);
		differing |= before ^ address;
		sorted &= before <= address;
	}
	if (sorted)
		return;
	FG_AUTO_FREE char *spare = fg_alloc(count, item_size);
	char *from = items;
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((differing >> shift) % DIGITS == 0)
			continue;
		char *to = from == spare ? items : spare;
		sort_by_digit(from, to, count, item_size, shift);
		from = to;
	}
	if (from == spare)
		memcpy(items, spare, count * item_size);
}

size_t fg_count_addresses(const void *items, size_t count, size_t item_size, uint64_t address)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (address_at(items, middle, item_size) <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
