/* Avro's primitive types, and the logical types laid over them. */
#pragma once
#include <jansson.h>

#include "mapping/formats/avro/schema.h"

/* The node for the primitive type of that name. FALSE if there is none. */
bool lg_avro_primitive(const char *name, LgAvroNode *node);

/* Applies the logicalType of `json` to the node of a primitive or a fixed. One that is unknown or ill formed changes
 * nothing, as the specification asks. A duration's members are the caller's to add. */
void lg_avro_apply_logical(const json_t *json, LgAvroNode *node);

/* The Avro type that holds a type that is not nested. */
json_t *lg_avro_type_to_json(LgType type);
