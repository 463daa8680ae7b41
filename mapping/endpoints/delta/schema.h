/* A Delta table's columns, to and from the body of its metaData action. */
#pragma once
#include <jansson.h>

#include "mapping/column/schema.h"

typedef enum { LG_DELTA_UNMAPPED, LG_DELTA_BY_NAME, LG_DELTA_BY_ID } LgDeltaMapping;

/* A column, or a member of one. timestamp_ntz is a `local` timestamp, and void is LG_NULL. */
typedef struct LgDeltaField LgDeltaField;
struct LgDeltaField {
    const char *name;
    const char *physical_name; /* In data files, statistics and partitionValues. `name` if there is no mapping. */
    int64_t id;                /* The Parquet field id under column mapping. Else, and in lists and maps, -1. */
    LgType type;               /* Members go by `name`. */
    bool nullable, is_partition;
    bool is_variant;        /* Its type is a struct of the two runs of bytes that encode it. */
    const json_t *metadata; /* Or NULL. */
    size_t n_members;
    LgDeltaField *members; /* As in `type`. */
};

typedef struct {
    size_t count;
    LgDeltaField *fields; /* Partition columns too. */
    size_t n_partitions;
    size_t *partitions; /* Positions in `fields`, in the order of partitionColumns. */
    LgDeltaMapping mapping;
    json_t *json; /* Private. */
} LgDeltaSchema;

/* LG_ERROR_DATA if it is ill formed; LG_ERROR_UNSUPPORTED for a type that lakegate lacks. */
LgDeltaSchema *lg_delta_schema_parse(const json_t *metadata, GError **error);
void lg_delta_schema_free(LgDeltaSchema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDeltaSchema, lg_delta_schema_free)

/* The position of the column of that name, case aside, or -1. */
gssize lg_delta_schema_find(const LgDeltaSchema *schema, const char *name);

/* Whether `matches` holds for a column or a member at any depth. Gives the first such, or NULL. */
const LgDeltaField *lg_delta_schema_search(const LgDeltaSchema *schema,
                                           bool (*matches)(const LgDeltaField *field, const void *data),
                                           const void *data);

/* A field's type as data files have it: members go by their physical names. */
LgType lg_delta_physical_type(const LgDeltaField *field);

/* The body of the metaData of a new table, with a new id. Columns take the fields' `name` and are nullable.
 * `partition_by` is NULL or ends in NULL. Nanoseconds are declared as microseconds, and LG_NULL as string; a time of
 * day fails with LG_ERROR_TYPE. */
json_t *lg_delta_metadata_new(const LgSchema *columns, const char *const *partition_by, GError **error);

/* A copy of `metadata` with more columns at the end, given physical names and ids if the table maps its columns. */
json_t *lg_delta_metadata_extend(const json_t *metadata, const LgSchema *columns, GError **error);
