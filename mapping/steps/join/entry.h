/* A row of either side of a join or lookup, as a record. Its key is that of the equalities. Its row is an LgEntry, then
 * a key for each inequality with its length in front, then the packed fields. */
#pragma once
#include "mapping/column/keys.h"
#include "mapping/column/packed.h"

#define LG_MAX_BOUNDS 16 /* Inequalities in one condition. */

typedef struct __attribute__((packed, may_alias)) {
    uint64_t number; /* Its position in its input. */
    uint64_t hash;
    uint32_t bounds_length;
    bool is_unmatchable; /* It has a NULL where that matches nothing. */
    bool was_matched;
    char bounds[];
} LgEntry;

static inline LgEntry *lg_entry_of(const LgRecord *record) {
    return (LgEntry *)lg_record_row(record);
}

static inline LgView lg_entry_fields(const LgRecord *record) {
    const LgEntry *entry = lg_entry_of(record);
    return (LgView){entry->bounds + entry->bounds_length, record->row_length - sizeof *entry - entry->bounds_length};
}

/* Fills `bounds` with the key for each inequality. */
static inline void lg_entry_bounds(const LgRecord *record, LgView *bounds) {
    const LgEntry *entry = lg_entry_of(record);
    for (const char *at = entry->bounds; at < entry->bounds + entry->bounds_length; bounds++) {
        memcpy(&bounds->length, at, sizeof bounds->length);
        bounds->data = at + sizeof bounds->length;
        at = bounds->data + bounds->length;
    }
}

/* Threads: any, once the table is built. The flag is written only once, so that cores go on sharing its cache line. */
static inline void lg_entry_note_match(const LgRecord *record) {
    if (!__atomic_load_n(&lg_entry_of(record)->was_matched, __ATOMIC_RELAXED))
        __atomic_store_n(&lg_entry_of(record)->was_matched, true, __ATOMIC_RELAXED);
}

/* Declares `record`, and runs over a block: a GBytes of whole records. */
#define LG_EACH_RECORD(record, block)                                                                                  \
    for (const LgRecord *(record) = g_bytes_get_data(block, NULL),                                                     \
                        *record##_end = (const LgRecord *)((const char *)(record) + g_bytes_get_size(block));          \
         (record) < record##_end; (record) = lg_record_next(record))

/* Which of several matching rows count. */
typedef enum { LG_MULTIPLE_ERROR, LG_MULTIPLE_FIRST, LG_MULTIPLE_LAST, LG_MULTIPLE_ANY, LG_MULTIPLE_ALL } LgMultiple;

/* How the rows of two sides are paired. */
typedef struct {
    size_t n_bounds;
    unsigned orders[LG_MAX_BOUNDS]; /* Sets of LgOrder: how the held row's value may stand to the streamed row's. */
    LgMultiple multiple;
    bool keeps[2]; /* By LgJoinSide: a row without a match comes out too. */
} LgPairing;

typedef enum { LG_STREAMED, LG_HELD } LgJoinSide; /* The step's inputs 0 and 1. */
