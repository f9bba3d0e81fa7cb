/*
 * Follows the path of an output. Anyone can lay a symbolic link in a directory such as /tmp, so
 * from there on only the links of root, of this user and of the caller of sudo are followed.
 */
#pragma once

#include <fgtrace/base/error.h>

/* These give an O_PATH descriptor, which the caller closes. The error's message is a bare cause. */
struct fg_error *fg_place_find(const char *path, int *fd);
/* For the directory that holds the path's last name, which need not exist. */
struct fg_error *fg_place_find_parent(const char *path, int *fd);

/* As open() for reading. */
struct fg_error *fg_place_read(const char *path, int *fd);
/* As unlinkat(), and true if that worked. */
bool fg_place_remove(const char *path, int flags);

/* False unless root runs this through sudo. */
bool fg_sudo_caller(uint32_t *uid, uint32_t *gid);
