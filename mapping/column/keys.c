#include "mapping/column/keys.h"

#include <math.h>

#include "common/buffer.h"
#include "mapping/text/parse.h"

/* The first byte of a field. A whole number keeps only the bytes that it needs, and their count is added to VALUE, or
 * if it is negative taken from VALUE - 1. One that the common type cannot hold is beyond all that it can. Text has no
 * such byte unless its own first one is TOO_HIGH or more. */
enum { TOO_LOW, VALUE = 32, TOO_HIGH = 254, NOTHING };
/* Text ends with a zero, so its bytes 0 and 1 are written as 1 1 and 1 2. A list has a 1 before each entry. */
enum { END, MORE };
enum { MICROS_DIGITS = 6, NANOS_DIGITS = 9, SECONDS_IN_A_DAY = 86400, INT64_DIGITS = 19 };

static unsigned whole_digits(LgType type) {
    return type.id == LG_DECIMAL ? type.precision - type.scale : INT64_DIGITS;
}

bool lg_key_common_type(LgType one, LgType other, LgType *common) {
    unsigned scale = MAX(one.scale, other.scale), digits = MAX(whole_digits(one), whole_digits(other)) + scale;
    if (lg_type_equal(one, other) || other.id == LG_NULL || other.emptiness)
        *common = one;
    else if (one.id == LG_NULL || one.emptiness)
        *common = other;
    else if (lg_type_is_exact(one) && lg_type_is_exact(other) && one.id != LG_DECIMAL && other.id != LG_DECIMAL)
        *common = (LgType){LG_INT64};
    else if (lg_type_is_exact(one) && lg_type_is_exact(other))
        *common = (LgType){LG_DECIMAL, MIN(digits, LG_MAX_PRECISION), scale};
    else if ((lg_type_is_exact(one) || lg_type_is_real(one)) && (lg_type_is_exact(other) || lg_type_is_real(other)))
        *common = (LgType){LG_DOUBLE};
    else if ((lg_type_is_moment(one) && lg_type_is_moment(other)) || (one.id == LG_TIME && other.id == LG_TIME))
        *common = (LgType){MAX(one.id, other.id), .nanos = one.nanos || other.nanos};
    else
        return false;
    return true;
}

/* How one column becomes a field of keys. */
typedef struct {
    enum { AS_NULL, AS_NARROW, AS_SCALED, AS_REAL, AS_TEXT, AS_GIVEN } way;
    LgColumn column;
    LgInt128 factor; /* What an exact value is multiplied by; or, AS_REAL, divided by. */
    bool descending;
} Part;

static inline char *put_word(char *at, uint64_t word) {
    word = GUINT64_TO_BE(word);
    return mempcpy(at, &word, sizeof word);
}

static inline char *put_narrow(char *at, int64_t value) {
    uint64_t sign = -(uint64_t)(value < 0), size = (uint64_t)value ^ sign;
    unsigned length = sizeof size - (unsigned)__builtin_clzll(size | 1) / 8;
    *at = (char)(VALUE + (length ^ sign));
    put_word(at + 1, (uint64_t)value << 8 * (sizeof size - length));
    return at + 1 + length;
}

static inline char *put_whole(char *at, LgInt128 value) {
    if (value == (int64_t)value)
        return put_narrow(at, (int64_t)value);
    *at = (char)(value < 0 ? VALUE - 1 - sizeof value : VALUE + sizeof value);
    return put_word(put_word(at + 1, (uint64_t)(value >> 64)), (uint64_t)value);
}

static LgInt128 exact_at(const LgColumn *column, size_t row) {
    return lg_type_storage(column->type) == LG_STORAGE_INT128 ? ((const LgInt128 *)column->values)[row]
                                                              : ((const int64_t *)column->values)[row];
}

static char *put_scaled(char *at, const Part *part, size_t row) {
    LgInt128 value = exact_at(&part->column, row), scaled = 0;
    if (!__builtin_mul_overflow(value, part->factor, &scaled))
        return put_whole(at, scaled);
    *at = (char)(value < 0 ? TOO_LOW : TOO_HIGH);
    return put_whole(at + 1, value);
}

static char *put_real(char *at, const Part *part, size_t row) {
    double value = lg_type_is_real(part->column.type) ? ((const double *)part->column.values)[row]
                                                      : (double)exact_at(&part->column, row) / (double)part->factor;
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t rank = isnan(value) ? INT64_MAX : bits < 0 ? -(bits & INT64_MAX) : bits;
    *at = VALUE;
    return put_word(at + 1, (uint64_t)rank ^ (uint64_t)1 << 63);
}

/* The lowest bit that is set lies in the first of eight bytes that is 0 or 1, if one is. */
static inline uint64_t low_bytes(const char *at) {
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return (GUINT64_FROM_LE(word) - ones * 2) & ~GUINT64_FROM_LE(word) & ones * 128;
}

/* Takes two words at a time, so that no branch hangs on the length of short text. */
static inline bool needs_escapes(LgView text) {
    const size_t word = sizeof(uint64_t);
    for (size_t at = 0; at < text.length; at += 2 * word) {
        uint64_t first = low_bytes(text.data + at), second = low_bytes(text.data + at + word);
        size_t place = (size_t)__builtin_ctzll(first | (second & -(uint64_t)!first) | (uint64_t)1 << 63) / 8;
        size_t clean = place + word * !first + !(first | second);
        if (clean < MIN(text.length - at, 2 * word))
            return true;
    }
    return false;
}

static inline char *put_text(char *at, LgView text) {
    if (G_UNLIKELY((guint8)*text.data >= TOO_HIGH) && text.length)
        *at++ = (char)TOO_HIGH;
    if (G_LIKELY(!needs_escapes(text))) {
        at = lg_copy_padded(at, text.data, text.length);
    } else {
        for (size_t i = 0; i < text.length; i++) {
            bool is_low = (guint8)text.data[i] <= MORE;
            *at = MORE;
            at += is_low;
            *at++ = (char)(text.data[i] + is_low);
        }
    }
    *at = END;
    return at + 1;
}

G_ALWAYS_INLINE static inline char *put_value(char *at, const Part *part, size_t row) {
    const LgView *views = part->column.values;
    if (part->way == AS_NARROW)
        return put_narrow(at, ((const int64_t *)part->column.values)[row]);
    if (part->way == AS_TEXT)
        return put_text(at, views[row]);
    if (part->way == AS_GIVEN)
        return mempcpy(at, views[row].data, views[row].length);
    return part->way == AS_REAL ? put_real(at, part, row) : put_scaled(at, part, row);
}

static inline size_t most_bytes(const Part *part, size_t n_rows) {
    if (part->way < AS_TEXT)
        return n_rows * (2 + sizeof(LgInt128));
    size_t total = n_rows;
    for (size_t row = 0; row < n_rows; row++)
        total += ((const LgView *)part->column.values)[row].length;
    return 2 * total;
}

G_ALWAYS_INLINE static inline LgView *join_each(LgContext *context, const Part *parts, size_t n_parts, size_t n_rows) {
    size_t total = LG_PADDING;
    for (size_t i = 0; i < n_parts; i++)
        total += most_bytes(&parts[i], n_rows);
    LgView *keys = lg_arena_new(&context->arena, LgView, n_rows);
    char *at = lg_arena_take(&context->arena, total);
    for (size_t row = 0; row < n_rows; row++) {
        const char *start = at;
        bool has_null = false;
        for (const Part *part = parts; part < parts + n_parts; part++) {
            char *field = at;
            if (part->way != AS_NULL && lg_column_is_valid(&part->column, row)) {
                at = put_value(at, part, row);
            } else {
                *at++ = (char)NOTHING;
                has_null = true;
            }
            for (; part->descending && field < at; field += sizeof(uint64_t)) {
                uint64_t word;
                memcpy(&word, field, sizeof word);
                word = ~word;
                memcpy(field, &word, sizeof word);
            }
        }
        keys[row] = (LgView){start, at - start, has_null};
    }
    return keys;
}

/* A copy of a lone part stays in registers, which halves the time, and the usual ways get loops of their own. */
static LgView *join_parts(LgContext *context, const Part *parts, size_t n_parts, size_t n_rows) {
    if (n_parts != 1)
        return join_each(context, parts, n_parts, n_rows);
    Part only = *parts;
    if (only.way == AS_NARROW && !only.descending)
        return join_each(context, &(Part){AS_NARROW, only.column}, 1, n_rows);
    if (only.way == AS_TEXT && !only.descending)
        return join_each(context, &(Part){AS_TEXT, only.column}, 1, n_rows);
    return join_each(context, &only, 1, n_rows);
}

static Part part_for(LgContext *context, LgColumn column, LgType type, size_t n_rows);

static LgView *nested_keys(LgContext *context, const LgColumn *column, size_t n_rows) {
    const LgSpan *spans = column->values;
    size_t n_members = column->type.members->count, n_entries = 0, total = n_rows;
    for (size_t row = 0; row < n_rows; row++)
        n_entries += spans[row].count;
    Part *parts = lg_arena_new(&context->arena, Part, n_members);
    for (size_t i = 0; i < n_members; i++) {
        LgColumn member = lg_column_member(context, column, n_rows, i, &n_entries);
        parts[i] = part_for(context, member, member.type, n_entries);
    }
    const LgView *entries = join_parts(context, parts, n_members, n_entries);
    for (size_t i = 0; i < n_entries; i++)
        total += 1 + entries[i].length;

    LgView *keys = lg_arena_new(&context->arena, LgView, n_rows);
    char *at = lg_arena_take(&context->arena, total);
    for (size_t row = 0; row < n_rows; row++) {
        const char *start = at;
        for (uint32_t i = 0; i < spans[row].count; i++, entries++) {
            *at = MORE;
            at = mempcpy(at + 1, entries->data, entries->length);
        }
        *at++ = END;
        keys[row] = (LgView){start, at - start};
    }
    return keys;
}

/* How many of the stored value make one, or one day. */
static LgInt128 unit_of(LgType type) {
    if (type.id == LG_TIME || type.id == LG_TIMESTAMP)
        return SECONDS_IN_A_DAY * lg_power_of_ten(type.nanos ? NANOS_DIGITS : MICROS_DIGITS);
    return lg_power_of_ten(type.scale);
}

static Part part_for(LgContext *context, LgColumn column, LgType type, size_t n_rows) {
    if (column.type.id == LG_NULL || (column.type.emptiness && type.id != LG_TEXT))
        return (Part){AS_NULL};
    if (lg_type_is_nested(type)) {
        column.values = nested_keys(context, &column, n_rows);
        return (Part){AS_GIVEN, column};
    }
    if (lg_type_storage(type) == LG_STORAGE_VIEW)
        return (Part){AS_TEXT, column};
    if (lg_type_is_real(type))
        return (Part){AS_REAL, column, unit_of(column.type)};
    LgInt128 factor = unit_of(type) / unit_of(column.type);
    return (Part){factor == 1 && lg_type_width(column.type) == sizeof(int64_t) ? AS_NARROW : AS_SCALED, column, factor};
}

LgView *lg_keys_encode(LgContext *context, LgBatch *batch, const LgKeyField *fields, size_t n_fields) {
    Part *parts = lg_arena_new(&context->arena, Part, n_fields);
    for (size_t i = 0; i < n_fields; i++) {
        const LgColumn *column = lg_batch_values(context, batch, fields[i].column);
        if (context->stop)
            break;
        parts[i] = part_for(context, *column, fields[i].type, batch->n_rows);
        parts[i].descending = fields[i].descending;
    }
    return join_parts(context, parts, context->stop ? 0 : n_fields, batch->n_rows);
}

bool lg_key_is_reversible(LgKeyField field, LgNeed need) {
    LgType type = field.type;
    if (type.id == LG_NULL || type.emptiness || lg_type_is_nested(type) || lg_type_is_real(type))
        return false;
    bool is_own_text = type.id == LG_TEXT && need & LG_NEED_VALUES;
    return (is_own_text || !(need & LG_NEED_AS_TYPED)) &&
           !(field.descending && lg_type_storage(type) == LG_STORAGE_VIEW);
}

static inline LgView take_text(LgContext *context, const char **key) {
    const char *start = *key += (guint8) * *key == TOO_HIGH;
    size_t length = 0;
    while (!low_bytes(start + length))
        length += sizeof(uint64_t);
    length += (size_t)__builtin_ctzll(low_bytes(start + length)) / 8;
    if (G_LIKELY(start[length] == END)) {
        *key += length + 1;
        return (LgView){start, length};
    }
    char *text = lg_arena_take(&context->arena, strlen(start));
    for (length = 0; *start != END; start++)
        text[length++] = (char)(*start == MORE ? *++start - 1 : *start);
    *key = start + 1;
    return (LgView){text, length};
}

static inline uint64_t word_at(const char *at, uint64_t flip) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_BE(word) ^ flip;
}

/* `flip` has every bit set if the field descends. */
static inline LgInt128 take_whole(const char **key, uint64_t flip) {
    const char *at = *key + 1;
    int64_t lead = (guint8)((guint8)at[-1] ^ flip) - VALUE;
    uint64_t sign = -(uint64_t)(lead < 0), length = (uint64_t)lead ^ sign;
    *key = at + length;
    if (G_UNLIKELY(length > sizeof length))
        return (LgInt128)((LgUint128)word_at(at, flip) << 64 | word_at(at + sizeof length, flip));
    return (int64_t)(word_at(at, flip ^ sign) >> 8 * (sizeof length - length) ^ sign);
}

void lg_keys_decode(LgContext *context, LgBatch *batch, const LgKeyField *fields, size_t n_fields, const char **keys) {
    for (size_t i = 0; i < n_fields; i++) {
        LgColumn column = lg_column_new(context, fields[i].type, batch->n_rows);
        LgStorage storage = lg_type_storage(column.type);
        uint64_t flip = -(uint64_t)fields[i].descending;
        for (size_t row = 0, n_rows = batch->n_rows; row < n_rows; row++) {
            if ((guint8)*keys[row] == (guint8)(NOTHING ^ flip)) {
                lg_column_set_null(context, &column, row);
                keys[row]++;
            } else if (storage == LG_STORAGE_VIEW) {
                ((LgView *)column.values)[row] = take_text(context, &keys[row]);
            } else if (storage == LG_STORAGE_INT128) {
                ((LgInt128 *)column.values)[row] = take_whole(&keys[row], flip);
            } else {
                ((int64_t *)column.values)[row] = (int64_t)take_whole(&keys[row], flip);
            }
        }
        batch->columns[fields[i].column] = column;
    }
}
