#include "mapping/group/twins.h"

enum { AHEAD = 8, SHEAVES_AHEAD = 3 };

static inline uint32_t bin_of(uint64_t hash) {
    return hash >> (64 - LG_SHEAF_BITS);
}

size_t lg_sheaf_bytes(size_t n_groups) {
    return n_groups * (sizeof(LgRecord *) + sizeof(LgSheafTag)) + (LG_SHEAF_BINS + 1) * sizeof(uint32_t);
}

LgSheaf lg_sheaf_new(const LgGroupTable *table, char *memory) {
    size_t count = table->count;
    LgSheaf sheaf = {(LgRecord **)memory, (LgSheafTag *)(memory + count * sizeof(LgRecord *))};
    sheaf.starts = (uint32_t *)(sheaf.tags + count);
    uint32_t cursors[LG_SHEAF_BINS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        cursors[bin_of(lg_group_table_at(table, i).hash) + 1]++;
    for (size_t bin = 0; bin < LG_SHEAF_BINS; bin++)
        cursors[bin + 1] += cursors[bin];
    memcpy(sheaf.starts, cursors, sizeof cursors);
    for (size_t i = 0; i < count; i++) {
        LgGroup group = lg_group_table_at(table, i);
        sheaf.records[i] = group.record;
        sheaf.tags[cursors[bin_of(group.hash)]++] = (LgSheafTag){(uint32_t)group.hash, i};
    }
    return sheaf;
}

void lg_twins_init(LgTwins *twins, const LgGrouping *grouping) {
    LgPool *pool = grouping->session->pool;
    *twins = (LgTwins){grouping, .entries = {pool}, .slots = {pool}, .pairs = {pool}, g_malloc(grouping->shape.size)};
    lg_group_table_init(&twins->table, &grouping->shape, pool);
}

void lg_twins_clear(LgTwins *twins) {
    lg_group_table_clear(&twins->table);
    lg_buffer_clear(&twins->entries);
    lg_buffer_clear(&twins->slots);
    lg_buffer_clear(&twins->pairs);
    g_free(twins->partial);
}

/* Entries are numbered from 1. */
typedef struct {
    LgRecord **record;
    uint32_t hash;
    uint32_t next; /* One with the same hash and another key, or 0. */
} Entry;

typedef struct {
    uint32_t first, later; /* Entries with the same hash. */
} Pair;

/* Lists the bin's groups, and gives their number. */
static size_t list_entries(LgTwins *twins, const GArray *sheaves, uint32_t bin) {
    const LgSheaf *all = (LgSheaf *)sheaves->data;
    twins->entries.length = 0;
    lg_buffer_extend(&twins->entries, sizeof(Entry));
    for (guint i = 0; i < sheaves->len; i++) {
        const LgSheaf *soon = &all[MIN(i + SHEAVES_AHEAD, sheaves->len - 1)];
        __builtin_prefetch(&all[MIN(i + 2 * SHEAVES_AHEAD, sheaves->len - 1)].starts[bin]);
        for (size_t line = 0; line < 4; line++)
            __builtin_prefetch((char *)&soon->tags[soon->starts[bin]] + 64 * line);
        const LgSheafTag *tags = all[i].tags + all[i].starts[bin];
        size_t count = all[i].starts[bin + 1] - all[i].starts[bin];
        Entry *entries = lg_buffer_extend(&twins->entries, count * sizeof *entries);
        for (size_t j = 0; j < count; j++)
            entries[j] = (Entry){all[i].records + tags[j].position, tags[j].hash};
    }
    return twins->entries.length / sizeof(Entry) - 1;
}

/* Goes by hashes alone, so a group that has no twin is never touched. The slots are sparse, to spare branches. */
static void find_pairs(LgTwins *twins, size_t count) {
    const Entry *entries = (Entry *)twins->entries.data;
    size_t mask = ((size_t)4 << g_bit_storage(count)) - 1, size = (mask + 1) * sizeof(uint32_t);
    twins->slots.length = twins->pairs.length = 0;
    uint32_t *slots = memset(lg_buffer_extend(&twins->slots, size), 0, size);
    for (uint32_t i = 1; i <= count; i++) {
        size_t at = entries[i].hash & mask;
        while (slots[at] && entries[slots[at]].hash != entries[i].hash)
            at = (at + 1) & mask;
        if (slots[at])
            *(Pair *)lg_buffer_extend(&twins->pairs, sizeof(Pair)) = (Pair){slots[at], i};
        else
            slots[at] = i;
    }
}

static uint64_t place_of(const LgGrouping *grouping, const LgRecord *record) {
    return lg_group_place(grouping, lg_record_row(record), record->row_length);
}

static void merge_pair(LgTwins *twins, Entry *kept, const Entry *other) {
    const LgGrouping *grouping = twins->grouping;
    LgRecord **early = kept->record, **late = other->record;
    if (place_of(grouping, *late) < place_of(grouping, *early)) {
        late = kept->record;
        early = kept->record = other->record;
    }
    if ((*early)->row_length)
        *early = lg_group_table_open_copy(&twins->table, *early);
    const char *partial = lg_record_row(*late);
    if ((*late)->row_length) {
        lg_group_read(&grouping->shape, partial, twins->partial);
        partial = twins->partial;
    }
    LgMerge merge = {&twins->table, (uint64_t *)grouping->part_starts->data};
    lg_group_merge(grouping, &merge, (*early)->bytes + (*early)->key_length, partial);
    *late = NULL;
}

void lg_twins_merge(LgTwins *twins, const GArray *sheaves, uint32_t bin) {
    find_pairs(twins, list_entries(twins, sheaves, bin));
    Entry *entries = (Entry *)twins->entries.data;
    const Pair *pairs = (Pair *)twins->pairs.data;
    for (size_t i = 0, count = twins->pairs.length / sizeof *pairs; i < count; i++) {
        Pair far = pairs[MIN(i + (size_t)2 * AHEAD, count - 1)], near = pairs[MIN(i + AHEAD, count - 1)];
        __builtin_prefetch(entries[far.first].record);
        __builtin_prefetch(entries[far.later].record);
        lg_group_prefetch(*entries[near.first].record);
        lg_group_prefetch(*entries[near.later].record);

        Entry *kept = &entries[pairs[i].first], *later = &entries[pairs[i].later];
        LgView key = lg_record_key(*later->record);
        bool is_twin = false;
        while (!(is_twin = lg_key_equal(key, lg_record_key(*kept->record))) && kept->next)
            kept = &entries[kept->next];
        if (is_twin)
            merge_pair(twins, kept, later);
        else
            kept->next = pairs[i].later;
    }
}
