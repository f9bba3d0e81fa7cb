/*
 * Numbers in the text of the kernel's files. Text may be NULL, as from a file that cannot be read.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The number on the line that starts with "KEY " or "KEY:", or 0. */
uint64_t fg_keyed_number(const char *text, const char *key);
/* Reads up to `most` numbers parted by blanks, and zeroes the rest. Returns how many. */
size_t fg_scan_numbers(const char *text, uint64_t *numbers, size_t most);
