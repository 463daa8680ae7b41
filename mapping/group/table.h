/* A hash table of groups. Each is a record (packed.h) whose row is the group's states, and never moves.
 * Threads: one at a time. */
#pragma once
#include "mapping/group/shape.h"

typedef struct {
    uint64_t hash;
    LgRecord *record;
} LgGroup;

typedef struct {
    const LgGroupShape *shape;
    size_t count;
    LgBuffer groups; /* LgGroup, in the order that they came. */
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
    return ((const LgGroup *)table->groups.data)[position];
}

/* Gives the states of the group of each of up to LG_BATCH_ROWS keys. Those of a new group are zeros. */
void lg_group_table_find(LgGroupTable *table, const LgView *keys, size_t count, char **states);

/* The same for records that lg_group_write() made, but a new group is read from its record, and its `states` NULL. */
void lg_group_table_adopt(LgGroupTable *table, const LgRecord *const *records, size_t count, char **states);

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
