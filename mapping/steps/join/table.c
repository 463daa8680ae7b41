#include "mapping/steps/join/table.h"

enum { LOOKAHEAD = 16 };

static size_t buckets_for(size_t n_rows) {
    return n_rows + n_rows / 2 + 1;
}

size_t lg_join_table_cost(const LgPairing *pairing, GBytes *block, size_t n_rows) {
    size_t row_cost = 2 * sizeof(LgRecord *) + lg_bound_index_row_cost(pairing);
    return lg_pool_capacity(g_bytes_get_data(block, NULL)) + buckets_for(n_rows) * sizeof(LgBucket) + n_rows * row_cost;
}

static size_t list_matchable(const GPtrArray *blocks, const LgRecord **records) {
    size_t count = 0;
    for (guint i = 0; i < blocks->len; i++)
        LG_EACH_RECORD (record, blocks->pdata[i])
            if (!lg_entry_of(record)->is_unmatchable)
                records[count++] = record;
    return count;
}

static inline LgBucket *bucket_of(const LgJoinTable *table, const LgRecord *const *records, size_t i, size_t count) {
    __builtin_prefetch(lg_join_table_home(table, lg_entry_of(records[MIN(i + LOOKAHEAD, count - 1)])->hash));
    return lg_join_table_bucket(table, lg_record_key(records[i]), lg_entry_of(records[i])->hash);
}

/* Gives the number of groups. */
static size_t count_groups(LgJoinTable *table, const LgRecord *const *records, size_t count) {
    size_t n_groups = 0;
    for (size_t i = 0; i < count; i++) {
        LgBucket *bucket = bucket_of(table, records, i, count);
        if (!bucket->group.count++) {
            bucket->first = records[i];
            bucket->tag = lg_join_table_tag(lg_entry_of(records[i])->hash);
            n_groups++;
        }
    }
    return n_groups;
}

/* A group gets its run of members when its first row comes, and is counted again as it fills. */
static void fill_groups(LgJoinTable *table, const LgRecord *const *records, size_t count) {
    uint32_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        LgBucket *bucket = bucket_of(table, records, i, count);
        LgKeyRun *group = &bucket->group;
        if (bucket->first == records[i]) {
            group->start = taken;
            taken += group->count;
            group->count = 0;
        }
        table->members[group->start + group->count++] = records[i];
    }
}

LgJoinTable *lg_join_table_new(const LgPairing *pairing, const GPtrArray *blocks, size_t n_rows, LgPool *pool) {
    size_t n_buckets = buckets_for(n_rows);
    LgJoinTable *table = g_new(LgJoinTable, 1);
    *table = (LgJoinTable){pairing, lg_pool_take(pool, n_buckets * sizeof(LgBucket)), n_buckets};
    memset(table->buckets, 0, n_buckets * sizeof(LgBucket));

    const LgRecord **records = (const LgRecord **)lg_pool_take(pool, n_rows * sizeof(LgRecord *));
    size_t count = list_matchable(blocks, records);
    if (count_groups(table, records, count) < count || pairing->n_bounds) {
        table->members = (const LgRecord **)lg_pool_take(pool, count * sizeof(LgRecord *));
        fill_groups(table, records, count);
    }
    lg_pool_give((void *)records);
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
