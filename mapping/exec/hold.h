/* Keeps the rows of a link that a step is not ready for, in memory or spilled, and gives them back in their order. */
#pragma once
#include "mapping/plan/plan.h"

typedef struct LgHold LgHold;

/* For the rows that leave `node`. */
LgHold *lg_hold_new(const LgPlanNode *node, LgSession *session);

/* Both are borrowed, and used as a step's intake and reader are. */
LgWriter *lg_hold_writer(LgHold *hold);
LgReader *lg_hold_reader(LgHold *hold);

void lg_hold_free(LgHold *hold);
