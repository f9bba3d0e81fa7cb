#include <fgtrace/collector/symbols.h>

struct fg_error *fg_symbols_name_later(struct fg_profile *profile, const struct fg_naming *naming)
{
	(void)profile;
	if (naming->debug_dirs.len || naming->inlines)
		return fg_error_new(FG_ERROR_UNSUPPORTED, "this build cannot read debug files");
	return NULL;
}
