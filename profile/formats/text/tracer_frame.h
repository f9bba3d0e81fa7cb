/*
 * One frame as bcc, libbpf-tools, DTrace or SystemTap prints it. The text is borrowed.
 *
 *   vfs_read+0x1f [kernel]                         bcc
 *   ffffffff8103ce3b vfs_read                      stackcount -v, wakeuptime
 *   #2  0x00007f01 read+0x13 (/lib/libc.so+0x9)    libbpf-tools with -v
 *   2 [<00007f01>] read+0x13 [/lib/libc.so]        libbpf-tools' memleak
 *   0xffffffff8103ce3b : halt+0xb/0x10 [kernel]    SystemTap
 *   libc.so.1`read+0x13                            DTrace
 */
#pragma once

#include "builder.h"

struct fg_tracer_frame {
	struct fg_line symbol; /* without its offset; empty if it is unknown */
	struct fg_line binary; /* may be empty */
	bool has_address;
	bool numbered;		    /* it starts with "#2" */
	enum fg_location_kind kind; /* USER unless the line itself shows otherwise */
};

/* The line has no indentation. */
struct fg_tracer_frame fg_tracer_frame_parse(struct fg_line line);
/* Adds it to the builder's stack, as several frames if a JVM's map shows inlined methods. */
void fg_tracer_frame_push(struct fg_builder *builder, const struct fg_tracer_frame *frame);
/* Makes kernel frames of the builder's frames from `from` up to `to`. */
void fg_tracer_mark_kernel(struct fg_builder *builder, size_t from, size_t to);
/* Takes off the b'' with which Python 3 prints the names of some bcc tools. */
struct fg_line fg_tracer_unquote(struct fg_line text);
