/*
 * Sentences for a person to read: made printable, and broken between words to fit the terminal.
 */
#pragma once

#include <fgtrace/profile/profile.h>
#include <stdio.h>

/* At most this many characters, of which ".." stands for the rest. The caller frees the result. */
char *fg_shortened(const char *text, size_t most);
/* Text that starts at column `indent`, as its further lines do. The caller frees the result. */
char *fg_wrap(const char *text, size_t indent, size_t width);
/* Prints `first`, and then the text, whose further lines are indented to where it began. */
void fg_print_wrapped(FILE *out, const char *first, const char *text);
/* A notice on standard error. Unless that is a terminal, it is one line, as logs want it. */
void fg_tell(const char *format, ...) FG_PRINTF(1, 2);
/* The same for a profile's notice, unless it was withdrawn. `label` names its input, or is NULL. */
void fg_tell_notice(const char *label, const struct fg_notice *notice);
