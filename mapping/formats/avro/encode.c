#include "mapping/formats/avro/encode.h"

#define HOT static inline __attribute__((always_inline))

enum { NULL_BRANCH = 0, VALUE_BRANCH = 2, LONGEST_SCALAR = 24 };

/* Each function that gives text gives what is wrong with the value, or NULL. */
static const char *put_nested(const LgColumn *column, LgSpan span, LgBuffer *out);

/* Up to eight bytes go without a branch for each, and may scribble past their end. */
HOT char *put_long(char *at, int64_t value) {
    uint64_t rest = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    for (; G_UNLIKELY(rest >> 56); rest >>= 7)
        *at++ = (char)(rest | 0x80);
    unsigned n_continued = (63 - __builtin_clzll(rest | 1)) / 7;
    rest = (rest & 0x000000000fffffff) | (rest & 0x00fffffff0000000) << 4;
    rest = (rest & 0x00003fff00003fff) | (rest & 0x0fffc0000fffc000) << 2;
    rest = (rest & 0x007f007f007f007f) | (rest & 0x3f803f803f803f80) << 1;
    rest |= 0x8080808080808080 & (((uint64_t)1 << 8 * n_continued) - 1);
    memcpy(at, &rest, sizeof rest);
    return at + n_continued + 1;
}

HOT char *put_decimal(char *at, LgInt128 value) {
    LgUint128 magnitude = value < 0 ? ~value : value;
    uint64_t high = magnitude >> 64;
    unsigned n_bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)magnitude | 1);
    unsigned length = n_bits / 8 + 1;
    LgUint128 bits = (LgUint128)value << (128 - 8 * length);
    uint64_t words[] = {GUINT64_TO_BE(bits >> 64), GUINT64_TO_BE((uint64_t)bits)};
    *at++ = (char)(length * 2);
    memcpy(at, words, sizeof words);
    return at + length;
}

/* Every type is in a union with null but the keys of a map. */
HOT const char *put(const LgColumn *column, size_t entry, bool is_key, LgBuffer *out) {
    char *at = lg_buffer_reserve(out, LONGEST_SCALAR);
    if (!lg_column_is_valid(column, entry) || column->type.id == LG_NULL) {
        *at = NULL_BRANCH;
        out->length++;
        return is_key ? "a map's key that is NULL" : NULL;
    }
    if (!is_key)
        *at++ = VALUE_BRANCH;
    const int64_t *whole = (const int64_t *)column->values + entry;
    switch (column->type.id) {
    case LG_BOOLEAN:
        *at++ = (char)*whole;
        break;
    case LG_FLOAT:
        at = mempcpy(at, &(float){((const double *)column->values)[entry]}, sizeof(float));
        break;
    case LG_DOUBLE:
        at = mempcpy(at, whole, sizeof(double));
        break;
    case LG_DECIMAL:
        at = put_decimal(
            at, column->type.precision > LG_MAX_NARROW_PRECISION ? ((const LgInt128 *)column->values)[entry] : *whole);
        break;
    case LG_TEXT:
    case LG_BINARY: {
        LgView view = ((const LgView *)column->values)[entry];
        out->length = put_long(at, view.length) - out->data;
        at = lg_copy_padded(lg_buffer_reserve(out, view.length), view.data, view.length);
        break;
    }
    case LG_TIME:
        if (column->type.nanos && *whole % 1000)
            return "a time of day that is finer than a microsecond";
        at = put_long(at, column->type.nanos ? *whole / 1000 : *whole);
        break;
    case LG_DATE:
        if (*whole != (int32_t)*whole)
            return "a date so far from 1970";
        at = put_long(at, *whole);
        break;
    case LG_LIST:
    case LG_MAP:
    case LG_STRUCT:
        out->length = at - out->data;
        return put_nested(column, ((const LgSpan *)column->values)[entry], out);
    default:
        at = put_long(at, *whole);
    }
    out->length = at - out->data;
    return NULL;
}

static const char *put_nested(const LgColumn *column, LgSpan span, LgBuffer *out) {
    bool repeats = column->type.id != LG_STRUCT;
    if (repeats && span.count)
        out->length = put_long(lg_buffer_reserve(out, LONGEST_SCALAR), span.count) - out->data;
    for (size_t entry = span.start; entry < (size_t)span.start + span.count; entry++) {
        for (size_t i = 0; i < column->type.members->count; i++) {
            const char *fault = put(&column->children[i], entry, column->type.id == LG_MAP && i == 0, out);
            if (fault)
                return fault;
        }
    }
    if (repeats)
        lg_buffer_append_byte(out, 0);
    return NULL;
}

bool lg_avro_encode(const LgSchema *schema, LgContext *context, const LgBatch *batch, size_t row, LgBuffer *out) {
    const char *fault = NULL;
    const LgColumn *column = batch->columns, *end = column + batch->n_columns;
    while (column < end && !(fault = put(column, row, false, out)))
        column++;
    if (fault) {
        lg_context_stop(context, LG_ERROR_DATA, "field \"%s\": Avro cannot hold %s",
                        schema->fields[column - batch->columns].name, fault);
        context->stop_origin = batch->origins ? batch->origins[row] : 0;
    }
    return !fault;
}

void lg_avro_put_long(int64_t value, LgBuffer *out) {
    char *end = put_long(lg_buffer_reserve(out, LONGEST_SCALAR), value);
    out->length = end - out->data;
}

bool lg_avro_put_null(const LgAvroNode *node, LgBuffer *out) {
    if (!node->n_branches || node->null_branch < 0)
        return node->kind == LG_AVRO_NULL;
    lg_avro_put_long(node->null_branch, out);
    return true;
}

bool lg_avro_put_bytes(const LgAvroNode *node, const char *bytes, size_t length, LgBuffer *out) {
    if (!node->is_fixed)
        lg_avro_put_long((int64_t)length, out);
    lg_buffer_append(out, bytes, length);
    return !node->is_fixed || length == node->size;
}

bool lg_avro_put_symbol(const LgAvroNode *node, LgView symbol, LgBuffer *out) {
    for (uint32_t i = 0; i < node->size; i++)
        if (node->symbols[i].length == symbol.length && !memcmp(node->symbols[i].data, symbol.data, symbol.length)) {
            lg_avro_put_long(i, out);
            return true;
        }
    return false;
}

void lg_avro_put_branch(const LgAvroNode *node, size_t position, LgBuffer *out) {
    if (node->n_branches)
        lg_avro_put_long((int64_t)position + (node->null_branch >= 0 && position >= (size_t)node->null_branch), out);
}

void lg_avro_put_plain(const LgColumn *column, size_t entry, LgBuffer *out) {
    put(column, entry, true, out);
}
