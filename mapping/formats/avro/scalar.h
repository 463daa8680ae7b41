/* One value as the type that a given schema has for it. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/column.h"
#include "mapping/formats/avro/schema.h"

/* Appends an entry, not NULL, of an LG_FLAT column of the node's type, without its union's branch. The node is no
 * record, union, array or map. Gives why the node cannot hold the value exactly, or NULL. */
const char *lg_avro_put_scalar(const LgAvroNode *node, const LgColumn *column, size_t entry, LgBuffer *out);
