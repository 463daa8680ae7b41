/* The held rows of a join or lookup, hashed by their equalities. Threads: any may search. */
#pragma once
#include "mapping/endpoints/session.h"
#include "mapping/steps/join/bounds.h"

#define LG_TABLE_MAX_ROWS ((size_t)1 << 30)

/* The address of one of a key's rows, and below it some bits of the key's hash, so that a search need not fetch the
 * rows of other keys. 0 if no row has the key. */
typedef uint64_t LgBucket;
#define LG_BUCKET_TAG_BITS 16

typedef struct {
    const LgPairing *pairing;
    LgBucket *buckets;
    size_t n_buckets;
    LgKeyRun *groups; /* By bucket. This and `members` are NULL if each key has one row and there is no index. */
    const LgRecord **members;
    LgBoundIndex *index; /* NULL without inequalities. */
} LgJoinTable;

typedef struct {
    const LgRecord *const *records;
    size_t count;
} LgMatches;

/* Begin with {.many = {pool}}, and clear that at the end. */
typedef struct {
    const LgRecord *one;
    LgBuffer many;
} LgMatchRoom;

/* The bytes that a block of `n_rows` takes once it is in a table, its own included. */
size_t lg_join_table_cost(const LgPairing *pairing, GBytes *block, size_t n_rows);

/* `blocks` are GBytes from the pool, with `n_rows` entries in their input's order. Borrows its arguments. It
 * fails only if the run is cancelled. */
LgJoinTable *lg_join_table_new(const LgPairing *pairing, const GPtrArray *blocks, size_t n_rows, LgSession *session,
                               unsigned n_threads, GError **error);

void lg_join_table_free(LgJoinTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgJoinTable, lg_join_table_free)

/* Where the search for a key begins. */
static inline LgBucket *lg_join_table_home(const LgJoinTable *table, uint64_t hash) {
    return &table->buckets[(hash & UINT32_MAX) * table->n_buckets >> 32];
}

static inline uint16_t lg_bucket_tag(uint64_t hash) {
    return hash >> 32;
}

static inline const LgRecord *lg_bucket_first(LgBucket bucket) {
    return (const LgRecord *)(uintptr_t)(bucket >> LG_BUCKET_TAG_BITS); // NOLINT(performance-no-int-to-ptr)
}

static inline bool lg_bucket_is_of_another(LgBucket bucket, uint64_t hash) {
    return ((uint16_t)bucket != lg_bucket_tag(hash)) & (bucket != 0);
}

static inline LgBucket *lg_join_table_next(const LgJoinTable *table, LgBucket *bucket) {
    return bucket + 1 < table->buckets + table->n_buckets ? bucket + 1 : table->buckets;
}

/* The first bucket from `bucket` on that is empty or may have the key. */
static inline LgBucket *lg_join_table_likely(const LgJoinTable *table, LgBucket *bucket, uint64_t hash) {
    while (lg_bucket_is_of_another(*bucket, hash))
        bucket = lg_join_table_next(table, bucket);
    return bucket;
}

/* The key's bucket, or the empty one where it belongs. `bucket` is what lg_join_table_likely() gave from its home. */
static inline LgBucket *lg_join_table_confirm(const LgJoinTable *table, LgBucket *bucket, LgView key, uint64_t hash) {
    while (*bucket && !lg_key_equal(lg_record_key(lg_bucket_first(*bucket)), key))
        bucket = lg_join_table_likely(table, lg_join_table_next(table, bucket), hash);
    return bucket;
}

static inline LgBucket *lg_join_table_bucket(const LgJoinTable *table, LgView key, uint64_t hash) {
    return lg_join_table_confirm(table, lg_join_table_likely(table, lg_join_table_home(table, hash), hash), key, hash);
}

/* The matches that count, in order: more than one only for `all` and `error`. They last until `room` is used again. */
static inline LgMatches lg_join_table_matches(const LgJoinTable *table, const LgBucket *bucket, const LgView *bounds,
                                              LgMatchRoom *room) {
    room->one = lg_bucket_first(*bucket);
    if (!room->one)
        return (LgMatches){0};
    if (!table->groups)
        return (LgMatches){&room->one, 1};
    LgKeyRun group = table->groups[bucket - table->buckets];
    if (table->index) {
        lg_bound_index_find(table->index, group, bounds, &room->many);
        return (LgMatches){(const LgRecord *const *)room->many.data, room->many.length / sizeof(LgRecord *)};
    }
    LgMultiple multiple = table->pairing->multiple;
    if (multiple == LG_MULTIPLE_FIRST || multiple == LG_MULTIPLE_ANY)
        return (LgMatches){&table->members[group.start], 1};
    if (multiple == LG_MULTIPLE_LAST)
        return (LgMatches){&table->members[group.start + group.count - 1], 1};
    return (LgMatches){&table->members[group.start], group.count};
}
