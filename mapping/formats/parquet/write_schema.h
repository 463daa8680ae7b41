/* A schema as Parquet's tree of groups and leaves. */
#pragma once
#include "mapping/formats/parquet/leaf.h"
#include "mapping/formats/writer.h"

/* A field, or a member of one. The repeated group inside a list or a map has no branch of its own. */
typedef struct LgParquetBranch LgParquetBranch;
struct LgParquetBranch {
    const char *name;
    char *shown; /* For messages: orders.element.price */
    LgTypeId id;
    bool is_key;      /* Of a map, and so required. All else is optional. */
    int32_t field_id; /* Or -1. */
    size_t n_members;
    LgParquetBranch *members;
    size_t first_leaf, n_leaves;
};

/* What is the same throughout a file. */
typedef struct {
    size_t n_fields, n_leaves;
    size_t n_elements; /* In the footer's schema, the root aside. */
    LgParquetBranch *fields;
    LgParquetLeaf *leaves;
    LgCodec codec;
    LgPool *pool;
} LgParquetLayout;

/* Refuses a struct with no members. Clear the layout either way. */
gboolean lg_parquet_layout_init(LgParquetLayout *layout, const LgWriteRequest *request, GError **error);
void lg_parquet_layout_clear(LgParquetLayout *layout);

/* The name of the repeated group inside a list or a map. NULL for any other type. */
const char *lg_parquet_repeated_name(LgTypeId id);
