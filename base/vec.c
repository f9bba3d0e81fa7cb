#include <fgtrace/base/vec.h>
#include <string.h>

void *fg_vec_grow(void *items, size_t *cap, size_t wanted, size_t item_size)
{
	*cap = fg_max(fg_max(wanted, 4), *cap * 2);
	return fg_realloc(items, *cap, item_size);
}

void *fg_vec_lengthen(void *items, size_t *len, size_t *cap, size_t wanted, size_t item_size)
{
	if (wanted > *cap)
		items = fg_vec_grow(items, cap, wanted, item_size);
	memset((char *)items + *len * item_size, 0, (wanted - *len) * item_size);
	*len = wanted;
	return items;
}

bool fg_ids_contain(const struct fg_ids *ids, uint32_t id)
{
	fg_vec_each(each, ids)
		if (*each == id)
			return true;
	return false;
}
