#include "mapping/formats/avro/scalar.h"

#include "mapping/formats/avro/encode.h"
#include "mapping/text/parse.h"

static const char *put_whole(const LgAvroNode *node, int64_t value, LgBuffer *out) {
    if (node->factor != 1) {
        if (value % node->factor)
            return "it is finer than a millisecond";
        value /= node->factor;
    }
    lg_avro_put_long(value, out);
    return value < node->least || value > node->most ? "it is out of range" : NULL;
}

static const char *put_unscaled(const LgAvroNode *node, LgInt128 value, LgBuffer *out) {
    if (!node->is_fixed) {
        lg_avro_put_plain(&(LgColumn){{LG_DECIMAL, LG_MAX_PRECISION}, LG_FLAT, &value}, 0, out);
        return NULL;
    }
    uint8_t *bytes = lg_buffer_extend(out, node->size);
    for (size_t i = node->size; i-- > 0; value >>= 8)
        bytes[i] = (uint8_t)value;
    return value == (bytes[0] & 0x80 ? -1 : 0) ? NULL : "it has too many digits";
}

static const char *put_decimal_text(const LgAvroNode *node, LgView text, LgBuffer *out) {
    const char *point = memchr(text.data, '.', text.length);
    size_t scale = node->kind == LG_AVRO_LONG_DECIMAL ? node->scale : point ? text.data + text.length - point - 1 : 0;
    LgInt128 value;
    if (scale > LG_MAX_PRECISION ||
        lg_parse_decimal(text.data, text.length, LG_MAX_PRECISION, scale, &value) != LG_PARSED_EXACT)
        return "it is not a number of the schema's scale and at most 38 digits";
    if (node->kind == LG_AVRO_LONG_DECIMAL)
        return put_unscaled(node, value, out);
    size_t start = out->length;
    lg_buffer_append_byte(out, 0); /* The length, which is under 64 and so takes one byte. */
    put_unscaled(node, value, out);
    lg_avro_put_long((int64_t)scale, out);
    out->data[start] = (char)((out->length - start - 1) * 2);
    return NULL;
}

static const char *put_uuid(LgView text, LgBuffer *out) {
    g_autofree char *uuid = g_strndup(text.data, text.length);
    if (text.length != 36 || !g_uuid_string_is_valid(uuid))
        return "it is not a UUID";
    for (const char *at = uuid; *at; at += 2) {
        at += *at == '-';
        lg_buffer_append_byte(out, g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1]));
    }
    return NULL;
}

static const char *put_duration(const LgColumn *column, LgSpan span, LgBuffer *out) {
    for (const LgColumn *part = column->children; part < column->children + column->type.members->count; part++) {
        int64_t value = ((const int64_t *)part->values)[span.start];
        if (!lg_column_is_valid(part, span.start) || value != (uint32_t)value)
            return "a part of the duration is NULL or out of range";
        lg_buffer_append(out, &(uint32_t){GUINT32_TO_LE(value)}, sizeof(uint32_t));
    }
    return NULL;
}

const char *lg_avro_put_scalar(const LgAvroNode *node, const LgColumn *column, size_t entry, LgBuffer *out) {
    const void *value = (const char *)column->values + entry * node->width;
    const LgView *view = value;
    switch (node->kind) {
    case LG_AVRO_NULL:
        return "it is not NULL";
    case LG_AVRO_WHOLE:
        return put_whole(node, *(const int64_t *)value, out);
    case LG_AVRO_BYTES:
        return lg_avro_put_bytes(node, view->data, view->length, out) ? NULL : "it is not of the fixed size";
    case LG_AVRO_DECIMAL:
        return put_unscaled(node, node->width == sizeof(LgInt128) ? *(const LgInt128 *)value : *(const int64_t *)value,
                            out);
    case LG_AVRO_LONG_DECIMAL:
    case LG_AVRO_BIG_DECIMAL:
        return put_decimal_text(node, *view, out);
    case LG_AVRO_UUID:
        return put_uuid(*view, out);
    case LG_AVRO_DURATION:
        return put_duration(column, *(const LgSpan *)value, out);
    case LG_AVRO_ENUM:
        return lg_avro_put_symbol(node, *view, out) ? NULL : "it is none of the enum's symbols";
    default:
        lg_avro_put_plain(column, entry, out);
        return NULL;
    }
}
