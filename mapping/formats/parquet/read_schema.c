/* Reads the columns of a Parquet file from its footer. */
#include "common/units.h"
#include "mapping/formats/format.h"
#include "mapping/formats/parquet/leaf.h"

/* The schema comes first in a footer, so no more of one is read than this. */
#define MOST_SCHEMA (4 * LG_MIB)
enum { TAIL_BYTES = 4 + LG_PARQUET_MAGIC_LENGTH, MOST_DEPTH = 8, N_IDS = 11, ABSENT = -1 };
enum { THRIFT_I16 = 4, PARQUET_INT96 = 3, PARQUET_REPEATED = 2, CONVERTED_TIMESTAMP_MILLIS = 9 };

/* Failure sticks. */
typedef struct {
    const guchar *at;
    size_t left;
    bool failed;
} Cursor;

/* A struct in Thrift's compact protocol, as far as a schema element needs. */
typedef struct {
    int64_t numbers[N_IDS]; /* By field id. For a union, the member's id. */
    LgView text;
} Fields;

enum { PHYSICAL = 1, REPETITION = 3, N_CHILDREN = 5, CONVERTED = 6, SCALE = 7, PRECISION = 8, LOGICAL = 10 };

static const guchar *take(Cursor *cursor, uint64_t n) {
    if ((cursor->failed |= n > cursor->left))
        return NULL;
    cursor->at += n;
    cursor->left -= n;
    return cursor->at - n;
}

static unsigned take_byte(Cursor *cursor) {
    const guchar *byte = take(cursor, 1);
    return byte ? *byte : 0;
}

static uint64_t take_varint(Cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7)
        value |= (uint64_t)((byte = take_byte(cursor)) & 0x7f) << shift;
    return value;
}

/* Gives the id of the struct's last field. */
static uint64_t take_struct(Cursor *cursor, Fields *fields, unsigned depth) {
    for (size_t i = 0; i < N_IDS; i++)
        fields->numbers[i] = ABSENT;
    uint64_t id = 0;
    cursor->failed |= depth > MOST_DEPTH;
    for (unsigned head; (head = take_byte(cursor)) != LG_THRIFT_STOP;) {
        id = head >> 4 ? id + (head >> 4) : take_varint(cursor) >> 1;
        unsigned type = head & 15;
        uint64_t number = 0;
        if (type == LG_THRIFT_STRUCT) {
            number = take_struct(cursor, &(Fields){0}, depth + 1);
        } else if (type == LG_THRIFT_BINARY) {
            uint64_t length = take_varint(cursor);
            fields->text = (LgView){(const char *)take(cursor, length), length};
        } else if (type >= THRIFT_I16 && type <= LG_THRIFT_I64) {
            number = take_varint(cursor) >> 1; /* None that matters is negative. */
        } else if (type == LG_THRIFT_I8) {
            number = take_byte(cursor);
        } else {
            cursor->failed |= type != LG_THRIFT_TRUE && type != LG_THRIFT_FALSE;
        }
        if (id < N_IDS)
            fields->numbers[id] = (int64_t)number;
    }
    return id;
}

/* The type that the writer would store as this element is stored, or else LG_NULL. */
static LgType type_of(const int64_t *element) {
    int64_t physical = element[PHYSICAL], converted = element[CONVERTED];
    int64_t precision = element[PRECISION], scale = MAX(element[SCALE], 0);
    if (converted == LG_CONVERTED_DECIMAL && precision >= 1 && precision <= LG_MAX_PRECISION && scale <= precision)
        return (LgType){LG_DECIMAL, precision, scale};
    if (physical == PARQUET_INT96 || element[LOGICAL] == LG_LOGICAL_TIMESTAMP ||
        converted == CONVERTED_TIMESTAMP_MILLIS)
        return (LgType){LG_TIMESTAMP};
    if (element[LOGICAL] == LG_LOGICAL_TIME)
        return (LgType){LG_TIME};
    if (converted == ABSENT && element[LOGICAL] != ABSENT)
        return (LgType){LG_NULL};
    if (converted == ABSENT && (physical == LG_PARQUET_INT32 || physical == LG_PARQUET_INT64))
        return (LgType){physical == LG_PARQUET_INT32 ? LG_INT32 : LG_INT64};
    for (LgTypeId id = LG_BOOLEAN; id <= LG_TIMESTAMP; id++) {
        LgParquetLeaf leaf = lg_parquet_leaf(&(LgField){.type = {id}});
        if (id != LG_DECIMAL && leaf.physical == physical && leaf.converted == converted)
            return leaf.type;
    }
    return (LgType){LG_NULL};
}

static gboolean fail_damaged(GError **error) {
    return lg_fail(error, LG_ERROR_DATA, "the file is not Parquet, or is damaged; move it out of the folder");
}

static gboolean read_columns(Cursor *cursor, LgSchema *schema, GError **error) {
    take_byte(cursor);
    take_varint(cursor); /* The version. */
    cursor->failed |= take_byte(cursor) != (1 << 4 | LG_THRIFT_LIST);
    uint64_t count = take_byte(cursor) >> 4;
    if (count == 15)
        count = take_varint(cursor);
    take_struct(cursor, &(Fields){0}, 0); /* The root. */

    for (uint64_t i = 1; i < count; i++) {
        Fields element = {0};
        take_struct(cursor, &element, 0);
        if (cursor->failed || !element.text.data || !g_utf8_validate_len(element.text.data, element.text.length, NULL))
            return fail_damaged(error);
        g_autofree char *name = g_strndup(element.text.data, element.text.length);
        LgType type = type_of(element.numbers);
        if (type.id == LG_NULL || element.numbers[N_CHILDREN] > 0 || element.numbers[REPETITION] == PARQUET_REPEATED ||
            lg_schema_find(schema, name) >= 0)
            return lg_fail(error, LG_ERROR_DATA, "lakegate cannot write a column like its \"%s\"; use another folder",
                           name);
        lg_schema_add(schema, name, name, type);
    }
    return !cursor->failed || fail_damaged(error);
}

static gboolean read_footer(LgStore *store, const LgObject *file, GCancellable *cancel, LgSchema *schema,
                            GError **error) {
    struct {
        uint32_t length;
        char magic[LG_PARQUET_MAGIC_LENGTH];
    } tail = {0};
    if (file->size > TAIL_BYTES &&
        !lg_store_read(store, file, file->size - TAIL_BYTES, TAIL_BYTES, &tail, cancel, error))
        return FALSE;
    if (memcmp(tail.magic, LG_PARQUET_MAGIC, sizeof tail.magic) != 0 || !tail.length ||
        tail.length > file->size - TAIL_BYTES)
        return fail_damaged(error);
    size_t length = MIN(tail.length, MOST_SCHEMA);
    g_autofree guchar *footer = g_malloc(length);
    return lg_store_read(store, file, file->size - TAIL_BYTES - tail.length, length, footer, cancel, error) &&
           read_columns(&(Cursor){footer, length}, schema, error);
}

LgSchema *lg_parquet_read_schema(LgStore *store, const LgObject *file, GCancellable *cancel, GError **error) {
    g_autoptr(LgSchema) schema = lg_schema_new();
    return read_footer(store, file, cancel, schema, error) ? g_steal_pointer(&schema) : NULL;
}
