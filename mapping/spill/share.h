/* The half of `memory` in which all the steps and targets of a run hold rows. The rest is for slices on their way.
 * Threads: any. */
#pragma once
#include "mapping/endpoints/session.h"

size_t lg_share_size(const LgSession *session);

/* Claims `size` bytes, which the caller allocates. FALSE if they are not to be had: it is time to spill. */
bool lg_share_claim(LgSession *session, size_t size);

void lg_share_release(LgSession *session, size_t size);
