/* A hash table of groups. Each is a record (packed.h) whose row is the group's states, and never moves.
 * Threads: one at a time. */
#pragma once
#include "mapping/column/packed.h"

/* Bytes that belong to a state. They are found from the blob's own place, so a record that has them at its end can be
 * copied, spilled and used where it lies. */
typedef struct __attribute__((packed, may_alias)) {
    intptr_t distance;
    uint32_t length, capacity;
} LgBlob;

static inline char *lg_blob_data(const LgBlob *blob) {
    return (char *)((uintptr_t)blob + blob->distance); /* NOLINT(performance-no-int-to-ptr): another allocation. */
}

static inline LgView lg_blob_view(const LgBlob *blob) {
    return (LgView){lg_blob_data(blob), blob->length};
}

typedef struct {
    size_t size;   /* Of all of a group's states. */
    GArray *blobs; /* size_t: where each LgBlob lies among them. */
} LgGroupShape;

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

/* The same for records that lg_group_write() made, but a new group is a copy of its record, and its `states` NULL. */
void lg_group_table_adopt(LgGroupTable *table, const LgRecord *const *records, size_t count, char **states);

/* Appends a record of `key` and a group's states, with their blobs. */
void lg_group_write(const LgGroupShape *shape, LgView key, const char *states, LgBuffer *out);

void lg_blob_grow(LgGroupTable *table, LgBlob *blob, size_t extra);

/* Adds `size` bytes to a blob of one of the table's groups, for the caller to fill. */
static inline char *lg_blob_extend(LgGroupTable *table, LgBlob *blob, size_t size) {
    if (size > blob->capacity - blob->length)
        lg_blob_grow(table, blob, size);
    blob->length += size;
    return lg_blob_data(blob) + blob->length - size;
}

static inline void lg_blob_set(LgGroupTable *table, LgBlob *blob, LgView bytes) {
    blob->length = 0;
    memcpy(lg_blob_extend(table, blob, bytes.length), bytes.data, bytes.length);
}
