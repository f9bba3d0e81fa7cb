/*
 * The notices about what a perf.data file lacks, has lost, or could not be made to give.
 */
#pragma once

#include "player.h"
#include "records.h"

/* After the player has finished. It also sets each event's count of lost records. */
void fg_note_shortfalls(const struct fg_player *player, const struct fg_record_flaws *flaws);
