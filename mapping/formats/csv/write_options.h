/* A text target's keys. All zero stands for the defaults. */
#pragma once
#include "common/keys.h"

typedef struct {
    const char *delimiter;
} LgTextWriteOptions;

extern const LgKey lg_text_write_keys[];
