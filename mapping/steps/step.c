#include "mapping/steps/step.h"

const LgStepKind lg_step_kinds[] = {
    {NULL},
};
