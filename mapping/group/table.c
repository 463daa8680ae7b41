#include "mapping/group/table.h"

#include "common/units.h"
#include "mapping/column/keys.h"

/* Such blocks get huge pages, without which most look-ups in a large table miss the TLB. They grow with the table, so
 * that they can reuse the slots that it has outgrown. */
#define LARGE_BLOCK_BYTES (2 * LG_MIB)
#define LARGEST_BLOCK_BYTES (8 * LG_MIB)

/* A slot holds a record's address, and above it some bits of the hash that neither a partition nor its place used. */
enum { ADDRESS_BITS = 48, TAG_SHIFT = 22, FEWEST_SLOTS = 4 * LG_BATCH_ROWS, MOST_CACHED_GROUPS = 8192, AHEAD = 24 };

static inline uint64_t tag_of(uint64_t hash) {
    return hash >> TAG_SHIFT << ADDRESS_BITS;
}

static inline LgRecord *record_in(uint64_t slot) {
    return (LgRecord *)(slot & (((uint64_t)1 << ADDRESS_BITS) - 1)); /* NOLINT(performance-no-int-to-ptr) */
}

static void make_slots(LgGroupTable *table, size_t n_slots) {
    lg_pool_give(table->slots);
    table->slots = memset(lg_pool_take(table->arena.pool, n_slots * sizeof(uint64_t)), 0, n_slots * sizeof(uint64_t));
    table->n_slots = n_slots;
    for (size_t i = 0; i < table->count; i++) {
        __builtin_prefetch(
            &table->slots[lg_group_table_at(table, MIN(i + AHEAD, table->count - 1)).hash & (n_slots - 1)]);
        LgGroup group = lg_group_table_at(table, i);
        size_t at = group.hash & (n_slots - 1);
        while (table->slots[at])
            at = (at + 1) & (n_slots - 1);
        table->slots[at] = tag_of(group.hash) | (uintptr_t)group.record;
    }
}

void lg_group_table_init(LgGroupTable *table, const LgGroupShape *shape, LgPool *pool) {
    *table = (LgGroupTable){shape, .pages = g_ptr_array_new()};
    lg_arena_init(&table->arena, pool);
    make_slots(table, FEWEST_SLOTS);
}

void lg_group_table_clear(LgGroupTable *table) {
    g_clear_pointer(&table->pages, g_ptr_array_unref);
    g_clear_pointer(&table->slots, lg_pool_give);
    lg_arena_clear(&table->arena);
}

void lg_group_table_reset(LgGroupTable *table) {
    size_t n_slots = table->n_slots; /* The next groups are likely to be as many. */
    while (n_slots > FEWEST_SLOTS && n_slots > 4 * (table->count + LG_BATCH_ROWS))
        n_slots /= 2;
    table->count = table->arena_used = 0;
    g_ptr_array_set_size(table->pages, 0);
    lg_arena_reset(&table->arena);
    make_slots(table, n_slots);
}

size_t lg_group_table_bytes(const LgGroupTable *table) {
    return table->arena_used + table->count * (sizeof(LgGroup) + 4 * sizeof *table->slots);
}

static inline void *take_uncounted(LgGroupTable *table, size_t size) {
    if (G_UNLIKELY(size > (size_t)(table->arena.end - table->arena.at)) && table->arena_used > 2 * LARGE_BLOCK_BYTES) {
        size_t block = (size_t)1 << g_bit_storage(table->arena_used / 8);
        lg_arena_grow(&table->arena, MAX(size, CLAMP(block, LARGE_BLOCK_BYTES, LARGEST_BLOCK_BYTES)));
    }
    return lg_arena_take(&table->arena, size);
}

static inline void *take(LgGroupTable *table, size_t size) {
    size = (size + 15) & ~(size_t)15;
    table->arena_used += size;
    return take_uncounted(table, size);
}

G_ALWAYS_INLINE static inline LgRecord *add(LgGroupTable *table, uint64_t hash, LgView key, const LgRecord *whole) {
    size_t size = table->shape->size, squeezed = whole ? whole->row_length : 0;
    LgRecord *record = take(table, sizeof *record + key.length + size + squeezed);
    record->key_length = key.length;
    record->row_length = squeezed;
    char *states = lg_copy_padded(record->bytes, key.data, key.length);
    if (whole)
        lg_copy_padded(states + size, lg_record_row(whole), squeezed);
    for (size_t at = 0; !whole && at < size; at += LG_PADDING) /* Spares a call. */
        memset(states + at, 0, LG_PADDING);
    size_t place = table->count++ % LG_GROUPS_IN_PAGE;
    if (G_UNLIKELY(!place))
        g_ptr_array_add(table->pages, take_uncounted(table, LG_GROUPS_IN_PAGE * sizeof(LgGroup)));
    ((LgGroup *)table->pages->pdata[table->pages->len - 1])[place] = (LgGroup){hash, record};
    return record;
}

/* The first slot from `at` on that is empty or has the tag of `hash`. */
static inline size_t probe(const uint64_t *slots, size_t mask, size_t at, uint64_t hash) {
    while (slots[at] && (slots[at] ^ tag_of(hash)) >> ADDRESS_BITS)
        at = (at + 1) & mask;
    return at;
}

/* In a large table a key's slot is fetched well ahead, and then its record, so that misses overlap with work. */
G_ALWAYS_INLINE static inline void look_up(LgGroupTable *table, const LgView *keys, const LgRecord *const *wholes,
                                           size_t count, char **states) {
    if (2 * (table->count + count) > table->n_slots)
        make_slots(table, 2 * table->n_slots);
    uint64_t hashes[LG_BATCH_ROWS], *slots = table->slots;
    size_t mask = table->n_slots - 1, places[LG_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = lg_key_hash(keys[i]);
        places[i] = hashes[i] & mask;
    }
    size_t n_fetched = table->count > MOST_CACHED_GROUPS ? count : 0;
    for (size_t i = 0; i < count; i++) {
        size_t soon = i + AHEAD;
        if (soon < n_fetched) {
            __builtin_prefetch(&slots[places[MIN(soon + AHEAD, count - 1)]]);
            places[soon] = probe(slots, mask, places[soon], hashes[soon]);
            if (slots[places[soon]])
                lg_group_prefetch(record_in(slots[places[soon]]));
        }
        size_t at = probe(slots, mask, places[i], hashes[i]);
        while (slots[at] && !lg_key_equal(keys[i], lg_record_key(record_in(slots[at]))))
            at = probe(slots, mask, (at + 1) & mask, hashes[i]);
        bool is_new = !slots[at];
        if (is_new)
            slots[at] = tag_of(hashes[i]) | (uintptr_t)add(table, hashes[i], keys[i], wholes ? wholes[i] : NULL);
        states[i] = wholes && is_new ? NULL : lg_group_open(table, record_in(slots[at]));
    }
}

void lg_group_table_find(LgGroupTable *table, const LgView *keys, size_t count, char **states) {
    look_up(table, keys, NULL, count, states);
}

void lg_group_table_append(LgGroupTable *table, const LgView *keys, size_t count, char **states) {
    for (size_t i = 0; i < count; i++)
        states[i] = add(table, lg_key_hash(keys[i]), keys[i], NULL)->bytes + keys[i].length;
}

void lg_group_table_adopt(LgGroupTable *table, const LgRecord *const *records, size_t count, char **states) {
    LgView keys[LG_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        keys[i] = lg_record_key(records[i]);
    look_up(table, keys, records, count, states);
}

LgRecord *lg_group_table_open_copy(LgGroupTable *table, const LgRecord *squeezed) {
    LgRecord *record = take(table, sizeof *record + squeezed->key_length + table->shape->size);
    record->key_length = squeezed->key_length;
    record->row_length = 0;
    lg_group_read(table->shape, lg_record_row(squeezed), mempcpy(record->bytes, squeezed->bytes, squeezed->key_length));
    return record;
}

void lg_blob_grow(LgGroupTable *table, LgBlob *blob, size_t extra) {
    size_t capacity = (MAX(blob->length + extra, 2 * (size_t)blob->capacity) + 15) & ~(size_t)15;
    char *data = take(table, capacity);
    if (blob->length)
        memcpy(data, blob->data, blob->length);
    *blob = (LgBlob){data, blob->length, capacity};
}
