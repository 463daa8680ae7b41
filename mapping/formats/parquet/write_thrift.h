/* Writes Thrift's compact protocol. A struct's fields must come in rising order of id, at most 15 apart. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"
#include "mapping/formats/parquet/format.h"

/* One open struct. Begin the outermost, or an element of a list, with {out}. */
typedef struct {
    LgBuffer *out;
    int last_id;
} LgThrift;

/* In place of a field's id: the value is the next element of a list. Not for booleans. */
#define LG_THRIFT_ELEMENT 0

void lg_thrift_bool(LgThrift *thrift, int id, bool value);
void lg_thrift_i8(LgThrift *thrift, int id, int8_t value);
void lg_thrift_i32(LgThrift *thrift, int id, int32_t value);
void lg_thrift_i64(LgThrift *thrift, int id, int64_t value);
void lg_thrift_binary(LgThrift *thrift, int id, const void *data, size_t length);
void lg_thrift_string(LgThrift *thrift, int id, const char *text);

/* The caller writes `count` elements next. */
void lg_thrift_list(LgThrift *thrift, int id, LgThriftType element, size_t count);

/* Opens a struct inside `thrift`. End it before going on with the outer one. */
LgThrift lg_thrift_struct(LgThrift *thrift, int id);
void lg_thrift_end(LgThrift *thrift);

/* A union whose member `member` is an empty struct. */
void lg_thrift_choice(LgThrift *thrift, int id, int member);
