/* A text source's keys. All zero stands for the defaults. */
#pragma once
#include "common/keys.h"

typedef struct {
    const char *delimiter;
} LgTextReadOptions;

extern const LgKey lg_text_read_keys[];
