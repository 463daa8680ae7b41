/* The defaults of a schema's fields. */
#pragma once
#include "common/buffer.h"
#include "mapping/formats/avro/schema.h"

/* Appends a field's default as a datum. False, leaving anything in `out`, if it has none that is of its type. */
bool lg_avro_put_preset(const LgAvroNode *field, LgBuffer *out);
