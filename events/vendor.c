#include <fgtrace/events/pmu.h>
#include <perfmon/pfmlib_perf_event.h>

/* The library also has perf's generic events and the uncore's, which are found in other ways. */
static bool is_core(pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
	return pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present &&
	       info->type == PFM_PMU_TYPE_CORE;
}

bool fg_vendor_find(const char *name, struct fg_event_code *code, struct fg_modifiers *modifiers)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof(encoding) };
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_pmu_info_t pmu;
	if (pfm_initialize() != PFM_SUCCESS ||
	    pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) !=
		    PFM_SUCCESS ||
	    pfm_get_event_info(encoding.idx, PFM_OS_NONE, &event) != PFM_SUCCESS ||
	    !is_core(event.pmu, &pmu))
		return false;
	*code = (struct fg_event_code){ attr.type, { attr.config, attr.bp_addr, attr.bp_len } };
	modifiers->user = attr.exclude_kernel;
	modifiers->kernel = attr.exclude_user;
	return true;
}

static void add_event(int index, struct fg_words *names)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	size_t before = names->len;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			fg_vec_push(names, fg_format("%s.%s", event.name, mask.name));
	}
	if (names->len == before)
		fg_words_add(names, event.name);
}

void fg_vendor_names(struct fg_words *names)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (int pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info;
		if (!is_core((pfm_pmu_t)pmu, &info))
			continue;
		for (int index = info.first_event; index >= 0; index = pfm_get_event_next(index))
			add_event(index, names);
	}
}
