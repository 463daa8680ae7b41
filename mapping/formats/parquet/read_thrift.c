#include "mapping/formats/parquet/read_thrift.h"

enum { I16 = 4, DOUBLE = 7, SET = 10, MAP = 11, UUID = 13, MOST_DEPTH = 32 };

static bool is_boolean(unsigned type) {
    return type == LG_THRIFT_TRUE || type == LG_THRIFT_FALSE;
}

static bool read_head(LgThriftField *field) {
    unsigned head = lg_cursor_byte(field->in);
    field->type = head & 15;
    if (field->type == LG_THRIFT_STOP)
        return false;
    field->id = head >> 4 ? field->id + (head >> 4) : (uint16_t)lg_cursor_zigzag(field->in);
    return true;
}

static size_t read_list_head(LgCursor *in, unsigned *type) {
    unsigned head = lg_cursor_byte(in);
    uint64_t count = head >> 4 == 15 ? lg_cursor_varint(in) : head >> 4;
    *type = head & 15;
    if (count > in->left)
        lg_cursor_fail(in);
    return in->failed ? 0 : count;
}

/* Takes at least a byte, or fails. A boolean that is a field has no bytes, and does not come here. */
static void skip(LgCursor *in, unsigned type, unsigned depth) {
    if (depth > MOST_DEPTH || type == LG_THRIFT_STOP || type > UUID) {
        lg_cursor_fail(in);
    } else if (type >= I16 && type <= LG_THRIFT_I64) {
        lg_cursor_varint(in);
    } else if (type == LG_THRIFT_BINARY) {
        lg_cursor_take(in, lg_cursor_varint(in));
    } else if (type == LG_THRIFT_LIST || type == SET) {
        for (size_t count = read_list_head(in, &type); count && !in->failed; count--)
            skip(in, type, depth + 1);
    } else if (type == MAP) {
        uint64_t count = lg_cursor_varint(in);
        for (unsigned types = count ? lg_cursor_byte(in) : 0; count && !in->failed; count--) {
            skip(in, types >> 4, depth + 1);
            skip(in, types & 15, depth + 1);
        }
    } else if (type == LG_THRIFT_STRUCT) {
        for (LgThriftField field = {in}; read_head(&field);)
            if (!is_boolean(field.type))
                skip(in, field.type, depth + 1);
    } else {
        lg_cursor_take(in, type == UUID ? 16 : type == DOUBLE ? 8 : 1);
    }
}

bool lg_thrift_next(LgThriftField *field) {
    if (field->type != LG_THRIFT_STOP && !is_boolean(field->type))
        skip(field->in, field->type, 0);
    return read_head(field);
}

static bool claim(LgThriftField *field, unsigned type) {
    if (field->type != type)
        return false;
    field->type = LG_THRIFT_STOP;
    return true;
}

int64_t lg_thrift_number(LgThriftField *field) {
    if (claim(field, LG_THRIFT_I32) || claim(field, LG_THRIFT_I64) || claim(field, I16))
        return lg_cursor_zigzag(field->in);
    return claim(field, LG_THRIFT_I8) ? lg_cursor_byte(field->in) : field->type == LG_THRIFT_TRUE;
}

LgCursor lg_thrift_bytes(LgThriftField *field) {
    return claim(field, LG_THRIFT_BINARY) ? lg_cursor_split(field->in, lg_cursor_varint(field->in)) : (LgCursor){0};
}

bool lg_thrift_enter(LgThriftField *field) {
    return claim(field, LG_THRIFT_STRUCT);
}

size_t lg_thrift_structs(LgThriftField *field) {
    unsigned type = 0;
    size_t count = claim(field, LG_THRIFT_LIST) ? read_list_head(field->in, &type) : 0;
    if (count && type != LG_THRIFT_STRUCT)
        lg_cursor_fail(field->in);
    return field->in->failed ? 0 : count;
}

int64_t lg_thrift_numbers(LgCursor *in, int64_t *numbers, size_t count) {
    LgThriftField field = {in};
    while (lg_thrift_next(&field))
        if ((size_t)field.id < count)
            numbers[field.id] = lg_thrift_enter(&field) ? lg_thrift_numbers(in, NULL, 0) : lg_thrift_number(&field);
    return field.id;
}
