/*
 * Words remedies for whoever runs fgtrace. To root, sudo is no help: what root lacks is a
 * capability that its container or service has dropped, or the leave of a security policy.
 */
#pragma once

#include <unistd.h>

static inline const char *fg_user_or_root(const char *for_user, const char *for_root)
{
	return geteuid() ? for_user : for_root;
}

/* Goes before a command that only root may run. */
static inline const char *fg_sudo(void)
{
	return fg_user_or_root("sudo ", "");
}
