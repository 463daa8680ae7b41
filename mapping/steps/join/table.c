#include "mapping/steps/join/table.h"

enum { BUCKETS_PER_ROW = 2, LOOKAHEAD = 16 };

typedef struct {
    const LgRecord *record;
    LgBucket *bucket;
} Placing;

size_t lg_join_table_cost(const LgPairing *pairing, GBytes *block, size_t n_rows) {
    size_t row_cost = BUCKETS_PER_ROW * sizeof(LgBucket) + sizeof(LgRecord *) + sizeof(Placing);
    return lg_pool_capacity(g_bytes_get_data(block, NULL)) + n_rows * (row_cost + lg_bound_index_row_cost(pairing));
}

static size_t list_matchable(const LgJoinTable *table, const GPtrArray *blocks, Placing *placings) {
    size_t count = 0;
    for (guint i = 0; i < blocks->len; i++)
        LG_EACH_RECORD (record, blocks->pdata[i])
            if (!lg_entry_of(record)->is_unmatchable)
                placings[count++] = (Placing){record, lg_join_table_home(table, lg_entry_of(record)->hash)};
    return count;
}

static void count_groups(LgJoinTable *table, Placing *placings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(placings[MIN(i + LOOKAHEAD, count - 1)].bucket);
        const LgRecord *record = placings[i].record;
        LgBucket *bucket = lg_join_table_bucket(table, lg_record_key(record), lg_entry_of(record)->hash);
        if (!bucket->group.count++)
            bucket->first = record;
        placings[i].bucket = bucket;
    }
}

/* A group gets its run of members when its first row comes, and is counted again as it fills. */
static void fill_groups(LgJoinTable *table, const Placing *placings, size_t count) {
    uint32_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(placings[MIN(i + LOOKAHEAD, count - 1)].bucket);
        LgKeyRun *group = &placings[i].bucket->group;
        if (placings[i].bucket->first == placings[i].record) {
            group->start = taken;
            taken += group->count;
            group->count = 0;
        }
        table->members[group->start + group->count++] = placings[i].record;
    }
}

LgJoinTable *lg_join_table_new(const LgPairing *pairing, const GPtrArray *blocks, size_t n_rows, LgPool *pool) {
    size_t n_buckets = BUCKETS_PER_ROW * n_rows + 1;
    LgJoinTable *table = g_new(LgJoinTable, 1);
    *table = (LgJoinTable){pairing, lg_pool_take(pool, n_buckets * sizeof(LgBucket)), n_buckets,
                           (const LgRecord **)lg_pool_take(pool, n_rows * sizeof(LgRecord *))};
    memset(table->buckets, 0, n_buckets * sizeof(LgBucket));

    Placing *placings = lg_pool_take(pool, n_rows * sizeof *placings);
    size_t count = list_matchable(table, blocks, placings);
    count_groups(table, placings, count);
    fill_groups(table, placings, count);
    lg_pool_give(placings);
    if (pairing->n_bounds && count)
        table->index = lg_bound_index_new(pairing, table->members, count, pool);
    return table;
}

void lg_join_table_free(LgJoinTable *table) {
    g_clear_pointer(&table->index, lg_bound_index_free);
    lg_pool_give(table->buckets);
    lg_pool_give((void *)table->members);
    g_free(table);
}
