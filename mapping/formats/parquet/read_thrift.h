/* Reads Thrift's compact protocol. Failure sticks in the cursor, and ends every loop over fields:
 *
 *     for (LgThriftField field = {in}; lg_thrift_next(&field);)
 *         if (field.id == 1)
 *             version = lg_thrift_number(&field);
 *
 * A field that is not read is skipped. So is one of another type than was asked for, which reads as zero or empty. */
#pragma once
#include "common/cursor.h"
#include "mapping/formats/parquet/format.h"

typedef struct {
    LgCursor *in;
    int64_t id;
    unsigned type; /* LG_THRIFT_STOP once the value has been read. */
} LgThriftField;

/* Moves to the struct's next field. False after the last. */
bool lg_thrift_next(LgThriftField *field);

/* An integer of any size, or a boolean as 0 or 1. */
int64_t lg_thrift_number(LgThriftField *field);
LgCursor lg_thrift_bytes(LgThriftField *field);

/* Whether the field is a struct. If so, the caller reads all of it next. */
bool lg_thrift_enter(LgThriftField *field);

/* How many structs the field lists. The caller reads them all next. */
size_t lg_thrift_structs(LgThriftField *field);

/* Reads the struct that comes next. Sets `numbers[id]` for each field under `count` that is a number, or that is a
 * union, which stands for its member's id. Gives the last field's id: for a union, the member's. */
int64_t lg_thrift_numbers(LgCursor *in, int64_t *numbers, size_t count);
