#include "mapping/formats/parquet/write_thrift.h"

static void put_field(LgThrift *thrift, int id, LgThriftType type) {
    if (id == LG_THRIFT_ELEMENT)
        return;
    int step = id - thrift->last_id;
    g_assert(step > 0 && step <= 15);
    lg_buffer_append_byte(thrift->out, step << 4 | type);
    thrift->last_id = id;
}

static void put_zigzag(LgThrift *thrift, int64_t value) {
    lg_buffer_append_varint(thrift->out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void lg_thrift_bool(LgThrift *thrift, int id, bool value) {
    put_field(thrift, id, value ? LG_THRIFT_TRUE : LG_THRIFT_FALSE);
}

void lg_thrift_i8(LgThrift *thrift, int id, int8_t value) {
    put_field(thrift, id, LG_THRIFT_I8);
    lg_buffer_append_byte(thrift->out, value);
}

void lg_thrift_i32(LgThrift *thrift, int id, int32_t value) {
    put_field(thrift, id, LG_THRIFT_I32);
    put_zigzag(thrift, value);
}

void lg_thrift_i64(LgThrift *thrift, int id, int64_t value) {
    put_field(thrift, id, LG_THRIFT_I64);
    put_zigzag(thrift, value);
}

void lg_thrift_binary(LgThrift *thrift, int id, const void *data, size_t length) {
    put_field(thrift, id, LG_THRIFT_BINARY);
    lg_buffer_append_varint(thrift->out, length);
    lg_buffer_append(thrift->out, data, length);
}

void lg_thrift_string(LgThrift *thrift, int id, const char *text) {
    lg_thrift_binary(thrift, id, text, strlen(text));
}

void lg_thrift_list(LgThrift *thrift, int id, LgThriftType element, size_t count) {
    put_field(thrift, id, LG_THRIFT_LIST);
    lg_buffer_append_byte(thrift->out, MIN(count, 15) << 4 | element);
    if (count >= 15)
        lg_buffer_append_varint(thrift->out, count);
}

LgThrift lg_thrift_struct(LgThrift *thrift, int id) {
    put_field(thrift, id, LG_THRIFT_STRUCT);
    return (LgThrift){thrift->out};
}

void lg_thrift_end(LgThrift *thrift) {
    lg_buffer_append_byte(thrift->out, LG_THRIFT_STOP);
}

void lg_thrift_choice(LgThrift *thrift, int id, int member) {
    LgThrift choice = lg_thrift_struct(thrift, id);
    LgThrift empty = lg_thrift_struct(&choice, member);
    lg_thrift_end(&empty);
    lg_thrift_end(&choice);
}
