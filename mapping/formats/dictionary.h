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
    LgBuffer window; /* For each whole number from `window_start` on, a uint16_t: its number here, if it has one. */
    uint64_t window_start;
    bool is_spread; /* The values lie too far apart for a window. */
    uint64_t known_id;
    LgBuffer known; /* For each of the LgEntries with that id, a uint16_t: its number here, if it has one yet. */
} LgDictionary;

/* The bytes of text entries are copied to `texts`. */
void lg_dictionary_init(LgDictionary *dictionary, LgType type, LgArena *texts);

/* Leaves it empty, without memory, and ready for use. */
void lg_dictionary_clear(LgDictionary *dictionary);

/* Gives each value's number. There must be room for all of them to be new. Doubles are told apart by their bits. */
void lg_dictionary_add(LgDictionary *dictionary, const void *values, size_t count, uint16_t *numbers);

/* The entries of a column's own dictionary, and its `dictionary_id`. */
typedef struct {
    const void *values;
    size_t count;
    uint64_t id;
} LgEntries;

/* The same for up to LG_BATCH_ROWS values given as indexes into `entries`. Each entry is hashed only once. */
void lg_dictionary_add_indexed(LgDictionary *dictionary, LgEntries entries, const uint32_t *indexes, size_t count,
                               uint16_t *numbers, LgBuffer *scratch);

/* The values that `indexes` stand for, side by side in `scratch`. */
const void *lg_dictionary_pick(LgType type, const void *entries, const uint32_t *indexes, size_t count,
                               LgBuffer *scratch);
