#include "mapping/formats/avro/preset.h"

#include "mapping/formats/avro/encode.h"

/* Defaults within defaults multiply. */
enum { LONGEST = 16 << 20 };

static bool put(const LgAvroNode *node, const json_t *json, LgBuffer *out);

/* Each character stands for a byte. */
static bool put_bytes(const LgAvroNode *node, const json_t *json, LgBuffer *out) {
    gsize length = 0;
    g_autofree char *bytes = g_convert(json_string_value(json), (gssize)json_string_length(json), "ISO-8859-1", "UTF-8",
                                       NULL, &length, NULL);
    return bytes && lg_avro_put_bytes(node, bytes, length, out);
}

static bool put_members(const LgAvroNode *node, const json_t *json, LgBuffer *out) {
    LG_AVRO_EACH_MEMBER (member, node)
        if (!put(member, json_object_get(json, member->name) ?: member->preset, out))
            return false;
    return json_is_object(json);
}

static bool put_items(const LgAvroNode *node, const json_t *json, LgBuffer *out) {
    size_t count = json_array_size(json) + json_object_size(json);
    if (count)
        lg_avro_put_long((int64_t)count, out);
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *item = json_array_get(json, i);
        if (!(node->type.id == LG_LIST ? put(node + 1, item, out) : put_members(node, item, out)))
            return false;
    }
    for (void *at = json_object_iter((json_t *)json); at; at = json_object_iter_next((json_t *)json, at)) {
        const char *key = json_object_iter_key(at);
        if (node->type.id != LG_MAP || node[1].kind != LG_AVRO_STRING ||
            !lg_avro_put_bytes(node + 1, key, strlen(key), out) || !put(node + 2, json_object_iter_value(at), out))
            return false;
    }
    lg_avro_put_long(0, out);
    return json_is_array(json) || json_is_object(json);
}

static bool put_first_that_suits(const LgAvroNode *node, const json_t *json, LgBuffer *out) {
    size_t start = out->length, position = 0;
    LG_AVRO_EACH_MEMBER (member, node) {
        out->length = start;
        lg_avro_put_branch(node, position++, out);
        if (put(member, json, out))
            return true;
    }
    return false;
}

static bool put(const LgAvroNode *node, const json_t *json, LgBuffer *out) {
    if (!json || out->length > LONGEST)
        return false;
    if (json_is_null(json))
        return lg_avro_put_null(node, out);
    if (node->kind == LG_AVRO_UNION)
        return put_first_that_suits(node, json, out);
    lg_avro_put_branch(node, 0, out);
    switch (node->kind) {
    case LG_AVRO_NULL:
        return false;
    case LG_AVRO_BOOLEAN:
        lg_buffer_append_byte(out, json_is_true(json));
        return json_is_boolean(json);
    case LG_AVRO_WHOLE:
        lg_avro_put_long(json_integer_value(json), out);
        return json_is_integer(json) && json_integer_value(json) >= node->least &&
               json_integer_value(json) <= node->most;
    case LG_AVRO_FLOAT:
    case LG_AVRO_DOUBLE:
        lg_avro_put_plain(&(LgColumn){node->type, LG_FLAT, &(double){json_number_value(json)}}, 0, out);
        return json_is_number(json);
    case LG_AVRO_STRING:
        return json_is_string(json) && lg_avro_put_bytes(node, json_string_value(json), json_string_length(json), out);
    case LG_AVRO_ENUM:
        return json_is_string(json) &&
               lg_avro_put_symbol(node, (LgView){json_string_value(json), json_string_length(json)}, out);
    case LG_AVRO_RECORD:
        return put_members(node, json, out);
    case LG_AVRO_REPEATED:
        return put_items(node, json, out);
    default:
        return json_is_string(json) && put_bytes(node, json, out);
    }
}

bool lg_avro_put_preset(const LgAvroNode *field, LgBuffer *out) {
    return put(field, field->preset, out);
}
