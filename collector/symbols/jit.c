#include "jit.h"
#include <fgtrace/base/file.h>

struct fg_jit {
	char *path;
};

struct fg_jit *fg_jits_add(struct fg_jits *jits, const struct fg_mapped *mapped,
			   const char *program)
{
	struct fg_jit *jit = fg_new(struct fg_jit);
	FG_AUTO_FREE char *link = fg_read_link("%s/%u/exe", jits->proc, mapped->pid);
	jit->path = fg_format("[jit:%s:%u]", fg_base_name(link ?: program), mapped->pid);
	fg_vec_push(&jits->all, jit);
	return jit;
}

uint32_t fg_jits_locate(struct fg_jits *jits, struct fg_jit *jit, uint64_t address)
{
	uint32_t binary = fg_profile_binary(jits->profile, jit->path, "", 0);
	return fg_profile_location(jits->profile, FG_LOCATION_JIT, binary, address);
}

void fg_jits_refresh(struct fg_jits *jits)
{
	(void)jits;
}

void fg_jits_deinit(struct fg_jits *jits)
{
	fg_vec_each(jit, &jits->all) {
		free((*jit)->path);
		free(*jit);
	}
	fg_vec_deinit(&jits->all);
}
