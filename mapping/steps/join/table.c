#include "mapping/steps/join/table.h"

#include "mapping/endpoints/parallel.h"

enum { LOOKAHEAD = 16, ROWS_FOR_A_THREAD = 32768 };

typedef struct {
    LgJoinTable *table;
    const GPtrArray *blocks;
    unsigned n_threads;
    atomic_uint next_block;
    atomic_bool has_repeats;
    size_t *starts;   /* For each block, and one more: how many rows that can match come before it. */
    uint32_t *places; /* The bucket of each such row. */
} Build;

static size_t buckets_for(size_t n_rows) {
    return 2 * n_rows + n_rows / 2 + 1;
}

size_t lg_join_table_cost(const LgPairing *pairing, GBytes *block, size_t n_rows) {
    size_t row_cost = sizeof(LgRecord *) + sizeof(uint32_t) + lg_bound_index_row_cost(pairing);
    return lg_pool_capacity(g_bytes_get_data(block, NULL)) +
           buckets_for(n_rows) * (sizeof(LgBucket) + sizeof(LgKeyRun)) + n_rows * row_cost;
}

/* Goes through a block's rows that can match, and asks the cache for their buckets ahead of their turn. */
typedef struct {
    const LgRecord *at, *ahead, *end;
    size_t lead;
} Walk;

static Walk walk_over(GBytes *block) {
    const char *start = g_bytes_get_data(block, NULL);
    return (Walk){(const LgRecord *)start, (const LgRecord *)start,
                  (const LgRecord *)(start + g_bytes_get_size(block))};
}

static inline const LgRecord *walk_on(Walk *walk, const LgJoinTable *table) {
    while (walk->at < walk->end) {
        for (; walk->lead < LOOKAHEAD && walk->ahead < walk->end; walk->lead++) {
            __builtin_prefetch(lg_join_table_home(table, lg_entry_of(walk->ahead)->hash));
            walk->ahead = lg_record_next(walk->ahead);
        }
        const LgRecord *record = walk->at;
        walk->at = lg_record_next(record);
        walk->lead--;
        if (!lg_entry_of(record)->is_unmatchable)
            return record;
    }
    return NULL;
}

/* False if its key is there already. Which of a key's rows gets the bucket is chance, so groups do not go by it. */
static inline bool insert(const LgJoinTable *table, const LgRecord *record) {
    uint64_t hash = lg_entry_of(record)->hash;
    LgBucket wanted = (LgBucket)(uintptr_t)record << LG_BUCKET_TAG_BITS | lg_bucket_tag(hash);
    for (LgBucket *bucket = lg_join_table_home(table, hash);; bucket = lg_join_table_next(table, bucket)) {
        LgBucket found = __atomic_load_n(bucket, __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(bucket, &found, wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return true;
        if (!lg_bucket_is_of_another(found, hash) &&
            lg_key_equal(lg_record_key(lg_bucket_first(found)), lg_record_key(record)))
            return false;
    }
}

static size_t first_bucket(const Build *build, size_t thread) {
    return build->table->n_buckets * thread / build->n_threads;
}

static gboolean empty_buckets(size_t thread, void *data, GError **error) {
    const Build *build = data;
    size_t first = first_bucket(build, thread);
    memset(build->table->buckets + first, 0, (first_bucket(build, thread + 1) - first) * sizeof(LgBucket));
    return TRUE;
}

static gboolean insert_blocks(size_t thread, void *data, GError **error) {
    Build *build = data;
    bool has_repeats = false;
    for (guint i; (i = build->next_block++) < build->blocks->len;) {
        Walk walk = walk_over(build->blocks->pdata[i]);
        g_assert((uint64_t)(uintptr_t)walk.end >> (64 - LG_BUCKET_TAG_BITS) ==
                 0); /* Linux maps higher only if asked. */
        size_t count = 0;
        for (const LgRecord *record; (record = walk_on(&walk, build->table)); count++)
            has_repeats |= !insert(build->table, record);
        build->starts[i + 1] = count;
    }
    if (has_repeats)
        build->has_repeats = true;
    return TRUE;
}

static gboolean find_places(size_t thread, void *data, GError **error) {
    Build *build = data;
    const LgJoinTable *table = build->table;
    for (guint i; (i = build->next_block++) < build->blocks->len;) {
        Walk walk = walk_over(build->blocks->pdata[i]);
        uint32_t *places = build->places + build->starts[i];
        for (const LgRecord *record; (record = walk_on(&walk, table));)
            *places++ = lg_join_table_bucket(table, lg_record_key(record), lg_entry_of(record)->hash) - table->buckets;
    }
    return TRUE;
}

/* Gives each of the groups from `first` up to `end` its run of members, as yet empty. */
static void plan_groups(const Build *build, size_t first, size_t end) {
    LgKeyRun *groups = build->table->groups;
    memset(groups + first, 0, (end - first) * sizeof *groups);
    uint32_t taken = 0;
    for (size_t i = 0, count = build->starts[build->blocks->len]; i < count; i++) {
        uint32_t place = build->places[i];
        taken += place < first;
        if (place - first < end - first)
            groups[place].count++;
    }
    for (LgKeyRun *group = groups + first; group < groups + end; group++) {
        uint32_t count = group->count;
        *group = (LgKeyRun){taken};
        taken += count;
    }
}

/* Each thread goes through all the rows in order, and takes those of its own buckets. */
static gboolean fill_groups(size_t thread, void *data, GError **error) {
    const Build *build = data;
    const LgJoinTable *table = build->table;
    size_t first = first_bucket(build, thread), end = first_bucket(build, thread + 1);
    plan_groups(build, first, end);
    const uint32_t *places = build->places;
    for (guint i = 0; i < build->blocks->len; i++)
        LG_EACH_RECORD (record, build->blocks->pdata[i]) {
            if (lg_entry_of(record)->is_unmatchable)
                continue;
            uint32_t place = *places++;
            if (place - first < end - first)
                table->members[table->groups[place].start + table->groups[place].count++] = record;
        }
    return TRUE;
}

static gboolean add_groups(Build *build, LgSession *session, GError **error) {
    LgJoinTable *table = build->table;
    for (guint i = 0; i < build->blocks->len; i++)
        build->starts[i + 1] += build->starts[i];
    size_t count = build->starts[build->blocks->len];
    table->groups = lg_pool_take(session->pool, table->n_buckets * sizeof *table->groups);
    table->members = (const LgRecord **)lg_pool_take(session->pool, count * sizeof(LgRecord *));
    build->places = lg_pool_take(session->pool, count * sizeof *build->places);
    build->next_block = 0;
    gboolean grouped = lg_in_parallel(build->n_threads, find_places, build, session, error) &&
                       lg_in_parallel(build->n_threads, fill_groups, build, session, error);
    lg_pool_give(build->places);
    if (grouped && table->pairing->n_bounds && count)
        table->index = lg_bound_index_new(table->pairing, table->members, count, session->pool);
    return grouped;
}

LgJoinTable *lg_join_table_new(const LgPairing *pairing, const GPtrArray *blocks, size_t n_rows, LgSession *session,
                               unsigned n_threads, GError **error) {
    size_t n_buckets = buckets_for(n_rows);
    g_autoptr(LgJoinTable) table = g_new(LgJoinTable, 1);
    *table = (LgJoinTable){pairing, lg_pool_take(session->pool, n_buckets * sizeof(LgBucket)), n_buckets};
    g_autofree size_t *starts = g_new0(size_t, blocks->len + 1);
    Build build = {table, blocks, MIN(n_threads, n_rows / ROWS_FOR_A_THREAD + 1), .starts = starts};
    if (!lg_in_parallel(build.n_threads, empty_buckets, &build, session, error) ||
        !lg_in_parallel(build.n_threads, insert_blocks, &build, session, error))
        return NULL;
    if ((build.has_repeats || pairing->n_bounds) && !add_groups(&build, session, error))
        return NULL;
    return g_steal_pointer(&table);
}

void lg_join_table_free(LgJoinTable *table) {
    g_clear_pointer(&table->index, lg_bound_index_free);
    lg_pool_give(table->buckets);
    lg_pool_give(table->groups);
    lg_pool_give((void *)table->members);
    g_free(table);
}
