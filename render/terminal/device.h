/*
 * What is known of a terminal without taking it over.
 */
#pragma once

struct fg_device_size {
	int width, height;
};

/* By the kernel; where that does not know, as on a serial line, by COLUMNS and LINES, or 80x24. */
struct fg_device_size fg_device_size(int fd);
/* By TERM's description; 0 if there is none. */
int fg_device_colours(int fd);
