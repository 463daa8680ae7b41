/* How a group's states lie in a table, and their squeezed form, in which they wait in partitions and in the sorter.
 * Threads: a complete shape never changes, so any. */
#pragma once
#include "mapping/column/packed.h"

/* Bytes that belong to a state. */
typedef struct __attribute__((packed, may_alias)) {
    char *data;
    uint32_t length, capacity;
} LgBlob;

static inline LgView lg_blob_view(const LgBlob *blob) {
    return blob->data ? (LgView){blob->data, blob->length} : lg_view_empty;
}

typedef struct {
    size_t size;   /* Of all of a group's states. */
    size_t used;   /* The same, before it was rounded up. */
    GArray *blobs; /* size_t: where each LgBlob lies among them. */
    GArray *idle;  /* `size` bytes, with the bits set that mean nothing outside a table. */
} LgGroupShape;

LgGroupShape lg_group_shape_new(void);
void lg_group_shape_clear(LgGroupShape *shape);

/* Adds a state, which may begin with an LgBlob, and gives its offset. */
size_t lg_group_shape_add(LgGroupShape *shape, size_t size, bool has_blob);

/* Appends a record of `key` and a group's states, squeezed, with their blobs. */
void lg_group_write(const LgGroupShape *shape, LgView key, const char *states, LgBuffer *out);

/* Fills `states` from the row of such a record. Their blobs stay in the row. */
void lg_group_read(const LgGroupShape *shape, const char *row, char *states);

/* Just the word at `offset`, a multiple of 8, of the states in such a row. */
uint64_t lg_group_read_word(const LgGroupShape *shape, const char *row, size_t offset);
