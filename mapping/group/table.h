/* A hash table of groups. Each is a record (packed.h) whose row is the group's states, and never moves.
 * A group that was adopted stays squeezed until it is opened: its `row_length` bytes follow the room for its states.
 * Threads: one at a time. */
#pragma once
#include "mapping/group/shape.h"

typedef struct {
    uint64_t hash;
    LgRecord *record;
} LgGroup;

#define LG_GROUPS_IN_PAGE 256

typedef struct {
    const LgGroupShape *shape;
    size_t count;
    GPtrArray *pages; /* Of LgGroup, in the order that they came. They are in the arena, so none is ever copied. */
    uint64_t *slots;
    size_t n_slots;
    LgArena arena;
    size_t arena_used;
} LgGroupTable;

void lg_group_table_init(LgGroupTable *table, const LgGroupShape *shape, LgPool *pool);
void lg_group_table_clear(LgGroupTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgGroupTable, lg_group_table_clear)

/* Forgets every group. */
void lg_group_table_reset(LgGroupTable *table);

size_t lg_group_table_bytes(const LgGroupTable *table);

static inline LgGroup lg_group_table_at(const LgGroupTable *table, size_t position) {
    return ((const LgGroup *)table->pages->pdata[position / LG_GROUPS_IN_PAGE])[position % LG_GROUPS_IN_PAGE];
}

/* Gives the states of the group of each of up to LG_BATCH_ROWS keys. Those of a new group are zeros. */
void lg_group_table_find(LgGroupTable *table, const LgView *keys, size_t count, char **states);

/* The same, but each key gets a new group, and is not found again until the table is reset. */
void lg_group_table_append(LgGroupTable *table, const LgView *keys, size_t count, char **states);

/* As lg_group_table_find(), for records that lg_group_write() made. A new group is a copy of its record, and its
 * `states` NULL. */
void lg_group_table_adopt(LgGroupTable *table, const LgRecord *const *records, size_t count, char **states);

static inline LgView lg_group_squeezed(const LgGroupTable *table, const LgRecord *record) {
    return (LgView){lg_record_row(record) + table->shape->size, record->row_length};
}

static inline char *lg_group_open(const LgGroupTable *table, LgRecord *record) {
    char *states = record->bytes + record->key_length;
    if (record->row_length) {
        lg_group_read(table->shape, lg_group_squeezed(table, record).data, states);
        record->row_length = 0;
    }
    return states;
}

/* Appends one of the table's groups under `key`, as lg_group_write() does. */
static inline void lg_group_export(const LgGroupTable *table, const LgRecord *record, LgView key, LgBuffer *out) {
    if (record->row_length)
        lg_record_append(out, key, lg_group_squeezed(table, record));
    else
        lg_group_write(table->shape, key, lg_record_row(record), out);
}

/* An open copy of a record that lg_group_write() made, in the table's memory but not among its groups. Its blobs stay
 * in the original. */
LgRecord *lg_group_table_open_copy(LgGroupTable *table, const LgRecord *squeezed);

/* Asks for as much of a group as a short key and a few states take. Accepts any address. */
static inline void lg_group_prefetch(const void *record) {
    for (size_t offset = 0; offset < 80; offset += 39)
        __builtin_prefetch((const void *)((uintptr_t)record + offset)); /* NOLINT(performance-no-int-to-ptr) */
}

void lg_blob_grow(LgGroupTable *table, LgBlob *blob, size_t extra);

/* Adds `size` bytes to a blob of one of the table's groups, for the caller to fill. */
static inline char *lg_blob_extend(LgGroupTable *table, LgBlob *blob, size_t size) {
    if (size > blob->capacity - blob->length)
        lg_blob_grow(table, blob, size);
    blob->length += size;
    return blob->data + blob->length - size;
}

static inline void lg_blob_append(LgGroupTable *table, LgBlob *blob, LgView bytes) {
    if (bytes.length)
        memcpy(lg_blob_extend(table, blob, bytes.length), bytes.data, bytes.length);
}

static inline void lg_blob_set(LgGroupTable *table, LgBlob *blob, LgView bytes) {
    blob->length = 0;
    lg_blob_append(table, blob, bytes);
}
