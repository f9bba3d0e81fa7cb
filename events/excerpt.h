/*
 * Cuts a tracepoint's print format down to the part that shows one field.
 */
#pragma once

/* A whole format file that prints only that field, which the caller frees; or NULL. */
char *fg_format_excerpt(const char *format, const char *field);
/* What follows the string or character literal that starts here. */
const char *fg_skip_literal(const char *at);
