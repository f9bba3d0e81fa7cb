/*
 * What `perf script` text says besides its stacks: the host in its header, and its events.
 */
#pragma once

#include "builder.h"
#include "script_line.h"

/* Takes what it knows from a line of --header. */
void fg_script_read_comment(struct fg_builder *builder, struct fg_line line);
uint32_t fg_script_event(struct fg_builder *builder, const struct fg_script_heading *heading);
