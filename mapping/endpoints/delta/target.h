/* A target that is a Delta table. Rows are shaped into the table's columns, and then go to `front` if there is one,
 * else straight to `files`. All that a run does to the table is one transaction. */
#pragma once
#include "mapping/endpoints/target_shape.h"

typedef struct {
    LgTarget base;                          /* Its schema is the table's as this run leaves it, in the table's order. */
    struct LgDeltaSnapshot *snapshot;       /* NULL if the run creates the table. */
    struct LgDeltaTransaction *transaction; /* NULL for a check. */
    GArray *partitions;                     /* size_t: the partition columns' positions in the schema. */
    LgShape *shape;
    LgWriter *files; /* See data_files.h. */
    LgWriter *front; /* Owned, or NULL. It takes the shaped batches, and it is the one to finish `files`. */
} LgDeltaTarget;
