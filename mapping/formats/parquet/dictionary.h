/* The distinct values of a column chunk, numbered in order of first appearance. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/arena.h"
#include "mapping/column/type.h"

#define LG_DICTIONARY_MAX_ENTRIES UINT16_MAX

typedef struct {
    LgType type;
    size_t count;
    size_t text_bytes; /* The sum of the entries' lengths, for text and binary. */
    LgBuffer values;   /* The entries, held as a column holds them. */

    /* Private. */
    LgArena *texts;
    LgBuffer keys, slots;
    uint64_t seed;
} LgDictionary;

/* The bytes of text entries are copied to `texts`. */
void lg_dictionary_init(LgDictionary *dictionary, LgType type, LgArena *texts);

/* Leaves it empty, without memory, and ready for use. */
void lg_dictionary_clear(LgDictionary *dictionary);

/* Gives each value's number. There must be room for all of them to be new. Doubles are told apart by their bits. */
void lg_dictionary_add(LgDictionary *dictionary, const void *values, size_t count, uint16_t *numbers);
