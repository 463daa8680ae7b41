#include "mapping/formats/avro/logical.h"

#include "mapping/formats/avro/decimal.h"

#define INT LG_AVRO_WHOLE, INT32_MIN, INT32_MAX, 1
#define LONG LG_AVRO_WHOLE, INT64_MIN, INT64_MAX, 1
#define MILLIS LG_AVRO_WHOLE, INT64_MIN / 1000, INT64_MAX / 1000, 1000

typedef struct {
    const char *base, *logical;
    LgType type;
    LgAvroKind kind;
    int64_t least, most, factor;
} Scalar;

/* A type is written as the first row that has it. */
static const Scalar scalars[] = {
    {"string", NULL, {LG_TEXT}, LG_AVRO_STRING},
    {"null", NULL, {LG_TEXT}, LG_AVRO_NULL},
    {"boolean", NULL, {LG_BOOLEAN}, LG_AVRO_BOOLEAN},
    {"int", NULL, {LG_INT32}, INT},
    {"long", NULL, {LG_INT64}, LONG},
    {"float", NULL, {LG_FLOAT}, LG_AVRO_FLOAT},
    {"double", NULL, {LG_DOUBLE}, LG_AVRO_DOUBLE},
    {"bytes", NULL, {LG_BINARY}, LG_AVRO_BYTES},
    {"bytes", "big-decimal", {LG_TEXT}, LG_AVRO_BIG_DECIMAL},
    {"int", "date", {LG_DATE}, INT},
    {"long", "time-micros", {LG_TIME}, LG_AVRO_WHOLE, 0, G_TIME_SPAN_DAY, 1},
    {"int", "time-millis", {LG_TIME}, LG_AVRO_WHOLE, 0, G_TIME_SPAN_DAY / 1000, 1000},
    {"long", "timestamp-micros", {LG_TIMESTAMP}, LONG},
    {"long", "timestamp-millis", {LG_TIMESTAMP}, MILLIS},
    {"long", "timestamp-nanos", {LG_TIMESTAMP, .nanos = true}, LONG},
    {"long", "local-timestamp-micros", {LG_TIMESTAMP, .local = true}, LONG},
    {"long", "local-timestamp-millis", {LG_TIMESTAMP, .local = true}, MILLIS},
    {"long", "local-timestamp-nanos", {LG_TIMESTAMP, .nanos = true, .local = true}, LONG},
};

static bool find_scalar(const char *base, const char *logical, LgAvroNode *node) {
    for (const Scalar *row = scalars; row < scalars + G_N_ELEMENTS(scalars); row++) {
        if (g_strcmp0(base, row->base) != 0 || g_strcmp0(logical, row->logical) != 0)
            continue;
        *node = (LgAvroNode){row->kind,
                             .least = row->least,
                             .most = row->most,
                             .factor = row->factor,
                             .is_empty = row->kind == LG_AVRO_NULL,
                             .type = row->type};
        return true;
    }
    return false;
}

bool lg_avro_primitive(const char *name, LgAvroNode *node) {
    return find_scalar(name, NULL, node);
}

static void apply_decimal(const json_t *json, LgAvroNode *node) {
    const json_t *given_scale = json_object_get(json, "scale");
    json_int_t precision = json_integer_value(json_object_get(json, "precision"));
    json_int_t scale = json_integer_value(given_scale);
    if (precision < 1 || scale < 0 || scale > precision || (given_scale && !json_is_integer(given_scale)))
        return;
    bool fits = precision <= LG_MAX_PRECISION;
    node->kind = fits ? LG_AVRO_DECIMAL : LG_AVRO_LONG_DECIMAL;
    node->type = fits ? (LgType){LG_DECIMAL, precision, scale} : (LgType){LG_TEXT};
    node->scale = MIN(scale, LG_AVRO_MAX_DIGITS + 1);
}

void lg_avro_apply_logical(const json_t *json, LgAvroNode *node) {
    const char *logical = json_string_value(json_object_get(json, "logicalType"));
    if (!logical)
        return;
    if (node->kind == LG_AVRO_BYTES && !node->is_empty && g_str_equal(logical, "decimal")) {
        apply_decimal(json, node);
    } else if (node->size == 16 && g_str_equal(logical, "uuid")) {
        node->kind = LG_AVRO_UUID;
        node->type = (LgType){LG_TEXT};
    } else if (node->size == 12 && g_str_equal(logical, "duration")) {
        node->kind = LG_AVRO_DURATION;
    } else {
        find_scalar(json_string_value(json_object_get(json, "type")), logical, node);
    }
}

json_t *lg_avro_type_to_json(LgType type) {
    if (type.id == LG_DECIMAL)
        return json_pack("{ss ss si si}", "type", "bytes", "logicalType", "decimal", "precision", type.precision,
                         "scale", type.scale);
    if (type.id == LG_INT8 || type.id == LG_INT16)
        type.id = LG_INT32;
    if (type.id == LG_NULL)
        type.id = LG_TEXT;
    type.nanos &= type.id == LG_TIMESTAMP;
    const Scalar *row = scalars;
    while (row->type.id != type.id || row->type.nanos != type.nanos ||
           (type.id == LG_TIMESTAMP && row->type.local != type.local))
        row++;
    return row->logical ? json_pack("{ss ss}", "type", row->base, "logicalType", row->logical) : json_string(row->base);
}
