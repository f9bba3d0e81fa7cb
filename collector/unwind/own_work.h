/*
 * Finds the kernel's work for fgtrace's own events in a stack, and makes it one frame, [fgtrace].
 * That time is the task's by the kernel's accounting, but would not be spent without the recording.
 * Another tool's programs and probes keep their frames: they may be what is wrong with the host.
 */
#pragma once

#include "kernel.h"

/* `frames` are the kernel's, leaf first. They may be a sample of any event. */
void fg_kernel_fold_own_work(struct fg_kernel_frames *kernel, struct fg_ids *frames);
/* Notes the function in which one of fgtrace's tracepoints or kprobes has fired. */
void fg_kernel_note_own_site(struct fg_kernel_frames *kernel, const struct fg_ids *frames);
