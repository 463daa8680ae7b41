/* One slice's way through one leaf, some rows at a time. */
#pragma once
#include "mapping/formats/parquet/read_chunk.h"

/* A level entry stands for a value, a NULL at some depth, or an empty list. */
typedef struct {
    size_t n_levels, n_values;
    uint32_t *repetitions; /* NULL if the leaf is in no list. */
    uint32_t *definitions; /* NULL if every level entry is a value. */
    LgColumn column; /* The values alone, LG_FLAT or LG_DICTIONARY, with room for `n_levels`. The taker's to change. */
} LgLeafRows;

typedef struct LgLeafReader LgLeafReader;

LgLeafReader *lg_leaf_reader_new(const LgStoredLeaf *leaf, LgPages *pages, LgPool *pool);
void lg_leaf_reader_free(LgLeafReader *reader);

/* Call first, once. Resets `arena`. */
gboolean lg_leaf_reader_seek(LgLeafReader *reader, uint64_t row, LgArena *arena, GError **error);

/* Call after a slice's last read, if all went well: a later slice can then go on from here. */
void lg_leaf_reader_mark(const LgLeafReader *reader);

/* `rows` borrows from `arena`, and from the reader until the next call. */
gboolean lg_leaf_reader_read(LgLeafReader *reader, size_t n_rows, LgArena *arena, LgLeafRows *rows, GError **error);

/* The column of a field, from the next rows of each of its leaves. `readers` begins with that of the field's first. */
gboolean lg_field_read(const LgStoredField *field, LgLeafReader *const *readers, size_t n_rows, LgContext *context,
                       LgColumn *column);
