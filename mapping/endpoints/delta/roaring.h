/* The 64-bit Roaring bitmaps in which deletion vectors are stored. */
#pragma once
#include "common/cursor.h"

/* Sets the bit of each number in the bitmap. Fails the cursor if it is ill formed or has a number from `limit` up. */
void lg_roaring_read(LgCursor *in, uint64_t *bits, uint64_t limit);
