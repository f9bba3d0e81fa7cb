/*
 * Judges a binary by places spread over its code, with the code that would unwind and name samples
 * there. All arguments are borrowed.
 */
#pragma once

#include "../tasks/maps.h"
#include <fgtrace/collector/doctor.h>

/* The mapping's image is an open file. Fills in all but the path. */
void fg_survey_binary(struct fg_mapping *mapping, struct fg_binary_facts *facts);
