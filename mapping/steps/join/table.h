/* The held rows of a join or lookup, hashed by their equalities. Threads: any may search. */
#pragma once
#include "mapping/steps/join/bounds.h"

#define LG_TABLE_MAX_ROWS ((size_t)1 << 30)

typedef struct {
    const LgRecord *first; /* NULL if no row has the key. */
    LgKeyRun group;
} LgBucket;

typedef struct {
    const LgPairing *pairing;
    LgBucket *buckets;
    size_t n_buckets;
    const LgRecord **members;
    LgBoundIndex *index; /* NULL without inequalities. */
} LgJoinTable;

typedef struct {
    const LgRecord *const *records;
    size_t count;
} LgMatches;

/* The bytes that a block of `n_rows` takes once it is in a table, its own included. */
size_t lg_join_table_cost(const LgPairing *pairing, GBytes *block, size_t n_rows);

/* `blocks` are GBytes from the pool, with `n_rows` entries in their input's order. Borrows its arguments. */
LgJoinTable *lg_join_table_new(const LgPairing *pairing, const GPtrArray *blocks, size_t n_rows, LgPool *pool);

void lg_join_table_free(LgJoinTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgJoinTable, lg_join_table_free)

/* Where the search for a key begins. */
static inline LgBucket *lg_join_table_home(const LgJoinTable *table, uint64_t hash) {
    return &table->buckets[(hash & UINT32_MAX) * table->n_buckets >> 32];
}

static inline LgBucket *lg_join_table_bucket(const LgJoinTable *table, LgView key, uint64_t hash) {
    LgBucket *bucket = lg_join_table_home(table, hash);
    while (bucket->first && !lg_key_equal(lg_record_key(bucket->first), key))
        bucket = bucket + 1 < table->buckets + table->n_buckets ? bucket + 1 : table->buckets;
    return bucket;
}

/* The matches that count, in order: more than one only for `all` and `error`. They last until `room` is used again. */
static inline LgMatches lg_join_table_find(const LgJoinTable *table, LgView key, uint64_t hash, const LgView *bounds,
                                           LgBuffer *room) {
    const LgBucket *bucket = lg_join_table_bucket(table, key, hash);
    LgKeyRun group = bucket->group;
    if (table->index && group.count) {
        lg_bound_index_find(table->index, group, bounds, room);
        return (LgMatches){(const LgRecord *const *)room->data, room->length / sizeof(LgRecord *)};
    }
    LgMultiple multiple = table->pairing->multiple;
    if (group.count <= 1 || multiple == LG_MULTIPLE_FIRST || multiple == LG_MULTIPLE_ANY)
        return (LgMatches){&bucket->first, MIN(group.count, 1)};
    if (multiple == LG_MULTIPLE_LAST)
        return (LgMatches){&table->members[group.start + group.count - 1], 1};
    return (LgMatches){&table->members[group.start], group.count};
}
