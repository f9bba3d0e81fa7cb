/*
 * Reading and writing profiles. Streams, descriptors, profiles and sinks are all borrowed.
 */
#pragma once

#include <fgtrace/profile/graph.h>
#include <fgtrace/profile/input.h>
#include <stdio.h>

#define FG_RECORDING_NAME "recording.fgt"

/* A sink that writes the .fgt format, a frame for each flush. `name` is for its errors. */
struct fg_fgt_writer;
struct fg_fgt_writer *fg_fgt_writer_create(const struct fg_profile *profile, int fd,
					   const char *name);
/* If the view drops records before they reach the writer, the file gets a notice that says so. */
void fg_fgt_writer_narrow(struct fg_fgt_writer *writer, const struct fg_view *view);
struct fg_sink *fg_fgt_writer_sink(struct fg_fgt_writer *writer);
void fg_fgt_writer_destroy(struct fg_fgt_writer *writer);

/* Writes folded stacks, sorted; a diff has two counts. The caller checks the stream for errors. */
void fg_folded_write(FILE *out, const struct fg_graph *graph);
