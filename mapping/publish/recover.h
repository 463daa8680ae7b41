/* Finishes, or clears away, what dead or failed runs of a mapping left half published, and records how they ended. */
#pragma once
#include "mapping/jobs/journal.h"

/* What a user says of a run that cannot be finished, or of which the stores cannot tell. */
typedef enum { LG_ASSUME_NOTHING, LG_ASSUME_PUBLISHED, LG_ASSUME_UNPUBLISHED } LgAssumption;

/* Call with the mapping's lock held. If this fails, the mapping must not run. Each run's own configuration is used,
 * unless `config_path` is given. */
gboolean lg_recover(LgJournal *journal, const char *mapping, const char *config_path, LgAssumption assumption,
                    GError **error);
