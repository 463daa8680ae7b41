/* A queued run's proof that its spec is complete and that no process has ever started on it, so that the next mount
 * may take it over. A ticket is void after a reboot, since a power cut can bring back one that was used. */
#pragma once
#include "mapping/jobs/run.h"

gboolean lg_ticket_issue(const LgRun *run, const char *label, GError **error);

/* Call before starting the run's process. */
gboolean lg_ticket_use(const LgRun *run, GError **error);

/* Takes over that run if it is abandoned and has a ticket, and gives its `*label`. Else NULL. */
LgRun *lg_ticket_claim(LgJournal *journal, const char *name, uint64_t number, char **label);
