#include <fgtrace/collector/doctor.h>

void fg_checks_add(struct fg_checks *checks, const char *subject, enum fg_health health,
		   const char *found, const char *cost, const char *remedy)
{
	fg_vec_push(checks, (struct fg_check){ fg_strdup(subject), health, fg_strdup(found),
					       cost ? fg_strdup(cost) : NULL,
					       remedy ? fg_strdup(remedy) : NULL });
}

void fg_checks_deinit(struct fg_checks *checks)
{
	fg_vec_each(check, checks) {
		free(check->subject);
		free(check->found);
		free(check->cost);
		free(check->remedy);
	}
	fg_vec_deinit(checks);
}
