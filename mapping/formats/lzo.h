/* LZO1X, which is only ever read. */
#pragma once
#include <stdbool.h>

#include "common/buffer.h"

/* Appends what `data` expands to. False if it is damaged, or gives more than `most` bytes. */
bool lg_lzo_expand(const char *data, size_t length, size_t most, LgBuffer *out);
