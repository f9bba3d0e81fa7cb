/*
 * In place of vendor.c, where fgtrace is built without libpfm4.
 */
#include <fgtrace/events/pmu.h>

bool fg_vendor_find(const char *name, struct fg_event_code *code, struct fg_modifiers *modifiers)
{
	(void)name;
	(void)code;
	(void)modifiers;
	return false;
}

void fg_vendor_names(struct fg_words *names)
{
	(void)names;
}
