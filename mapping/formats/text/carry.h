/* The start of a row that one chunk did not finish, kept for the next. Threads: one at a time. */
#pragma once
#include "mapping/formats/fetch.h"

/* What chunks must have before them. */
#define LG_CARRY_HEADROOM ((size_t)16 << 10)

/* Puts `carried` in front of the chunk's own bytes, and empties it. */
void lg_carry_into(GByteArray *carried, LgChunk *chunk, LgPool *pool);
