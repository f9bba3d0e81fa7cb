/*
 * The readers of each format.
 */
#pragma once

#include <fgtrace/profile/formats.h>

bool fg_fgt_recognise(struct fg_input *input);
struct fg_error *fg_fgt_read(struct fg_input *input, const struct fg_reading *reading);
