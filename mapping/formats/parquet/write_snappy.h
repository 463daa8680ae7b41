/* Snappy for a page of whole numbers. Knowing where each begins makes it several times as fast as the library. */
#pragma once
#include <stdbool.h>

#include "common/buffer.h"

/* Appends the Snappy form of a page that ends in `count` 64-bit numbers. False, with nothing appended, unless all share
 * their high half and few equal the one before: the library does better on other pages. */
bool lg_parquet_snappy_numbers(const LgBuffer *page, size_t count, LgBuffer *out);
