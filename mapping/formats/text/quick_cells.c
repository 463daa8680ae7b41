#include "mapping/formats/text/quick_cells.h"

#include "mapping/column/cpu.h"
#include "mapping/formats/text/likeness.h"
#include "mapping/formats/text/wide_doubles.h"

#define INLINE static inline __attribute__((always_inline))

enum { MOST_PLAIN_DIGITS = 19 };

/* What is the same for all the cells of a column. */
typedef struct {
    char point;
    bool has_zone;
    unsigned scale, most_whole;
    const LgInt128 *factors;  /* By the number of places that a cell has. */
    LgWideDoubles *read_many; /* Has the first go at each 64 cells. Or NULL. */
    const LgFieldReading *reading;
} Form;

typedef bool (*ReadCell)(Form form, LgView cell, void *out);

INLINE bool read_digits(Form form, LgView cell, bool is_long, LgInt128 *digits, unsigned *n_places) {
    LgShortNumber brief;
    LgPlainNumber plain;
    if (!is_long && G_LIKELY(lg_short_number(cell, form.point, &brief))) {
        *digits = brief.digits;
        *n_places = brief.n_places;
        return brief.n_places <= form.scale && brief.n_whole <= form.most_whole;
    }
    if (!lg_plain_cell(cell, form.point, &plain) || plain.has_exponent || plain.n_digits > MOST_PLAIN_DIGITS)
        return false;
    LgInt128 sign = -(LgInt128)plain.negative;
    *digits = (lg_plain_digits(&plain) ^ sign) - sign;
    *n_places = plain.n_places;
    return plain.n_places <= form.scale && plain.n_whole <= form.most_whole;
}

INLINE bool read_narrow(Form form, LgView cell, void *out) {
    LgInt128 digits;
    unsigned n_places;
    if (!read_digits(form, cell, false, &digits, &n_places))
        return false;
    *(int64_t *)out = (int64_t)digits * (int64_t)form.factors[n_places];
    return true;
}

INLINE bool read_wide(Form form, LgView cell, void *out) {
    LgInt128 digits;
    unsigned n_places;
    if (!read_digits(form, cell, true, &digits, &n_places))
        return false;
    *(LgInt128 *)out = digits * form.factors[n_places];
    return true;
}

INLINE bool read_double(Form form, LgView cell, void *out) {
    LgPlainNumber number;
    return lg_plain_cell(cell, form.point, &number) && lg_plain_to_double(&number, out);
}

INLINE bool read_like_double(Form form, LgView cell, void *out) {
    LgPlainNumber number;
    return lg_plain_cell(cell, form.point, &number) && lg_plain_to_like_double(&number, out);
}

INLINE bool read_date(Form form, LgView cell, void *out) {
    return lg_parse_date(cell.data, cell.length, out);
}

INLINE bool read_timestamp(Form form, LgView cell, void *out) {
    bool zoned;
    return lg_parse_timestamp(cell.data, cell.length, out, &zoned) && (!form.has_zone || zoned);
}

INLINE bool read_boolean(Form form, LgView cell, void *out) {
    uint64_t word;
    memcpy(&word, cell.data, sizeof word);
    bool is_true = cell.length == strlen("true");
    /* The letters in lower case, at the top of the word. */
    word = (GUINT64_FROM_LE(word) | UINT64_C(0x2020202020)) << (24 + 8 * is_true);
    *(int64_t *)out = is_true;
    static const uint64_t words[] = {UINT64_C(0x65736c6166) << 24, UINT64_C(0x65757274) << 32};
    return cell.length + is_true == strlen("false") && word == words[is_true];
}

INLINE bool read_nothing(Form form, LgView cell, void *out) {
    return false;
}

INLINE uint64_t find_filled(const LgView *cells, size_t count) {
    uint64_t filled = 0;
    while (count--)
        filled = filled * 2 + (cells[count].length != 0);
    return filled;
}

/* Once a column has shown an empty cell, those are set aside first, 64 at a time: to meet them one by one would cost
 * a wrongly guessed branch each. */
INLINE void read_all(ReadCell read, Form form, size_t width, LgColumn *column, size_t n_rows, uint64_t *left) {
    bool has_empty = false;
    for (size_t first = 0; first < n_rows; first += 64) {
        const LgView *cells = column->raw + first;
        char *values = (char *)column->values + first * width;
        size_t count = MIN(n_rows - first, 64), ahead = n_rows - first >= 64 + 8 ? 8 : 0;
        uint64_t all = UINT64_MAX >> (64 - count), filled = all, missed = 0;
        if (has_empty && (filled = find_filled(cells, count)) != all)
            memset(values, 0, count * width);
        uint64_t done = form.read_many ? form.read_many(form.reading, cells, count, (double *)values) : 0;
        for (uint64_t rest = filled & ~done; rest; rest &= rest - 1) {
            size_t row = __builtin_ctzll(rest);
            /* The cells of wide rows lie too far apart for the processor to foresee. These fetch one further down, and
             * the text of the columns to come. */
            __builtin_prefetch(cells[row + ahead].data);
            __builtin_prefetch(cells[row].data + 64, 0, 2);
            if (G_UNLIKELY(!read(form, cells[row], values + row * width))) {
                missed |= rest & -rest;
                has_empty |= !cells[row].length;
            }
        }
        left[first / 64] = missed;
        column->valid[first / 64] = filled | ~all;
    }
    if (!has_empty)
        column->valid = NULL;
}

INLINE void read_exact(Form form, LgType type, LgColumn *column, size_t n_rows, uint64_t *left) {
    LgInt128 factors[LG_MAX_PRECISION + 1];
    for (unsigned n_places = 0; n_places <= type.scale; n_places++)
        factors[n_places] = lg_power_of_ten(type.scale - n_places);
    form.factors = factors;
    form.scale = type.scale;
    form.most_whole = type.precision - type.scale;
    if (lg_type_is_integer(type))
        for (form.most_whole = 0; lg_power_of_ten(form.most_whole + 1) <= lg_greatest_integer(type);)
            form.most_whole++;
    if (lg_type_storage(type) == LG_STORAGE_INT128)
        read_all(read_wide, form, sizeof(LgInt128), column, n_rows, left);
    else
        read_all(read_narrow, form, sizeof(int64_t), column, n_rows, left);
}

INLINE void read_doubles(Form form, const LgFieldReading *reading, LgColumn *column, size_t n_rows, uint64_t *left) {
    form.read_many = lg_wide_doubles();
    form.reading = reading;
    if (reading->by_likeness)
        read_all(read_like_double, form, sizeof(double), column, n_rows, left);
    else
        read_all(read_double, form, sizeof(double), column, n_rows, left);
}

LG_VECTORISED(read_column, (const LgFieldReading *reading, LgColumn *column, size_t n_rows, uint64_t *left),
              (reading, column, n_rows, left)) {
    const LgType type = reading->type;
    const Form form = {reading->point, reading->spellings->zone != NULL};
    const bool is_iso = reading->date_spelling == LG_DATES_ISO;
    if (lg_type_is_integer(type) || type.id == LG_DECIMAL)
        read_exact(form, type, column, n_rows, left);
    else if (type.id == LG_DOUBLE)
        read_doubles(form, reading, column, n_rows, left);
    else if (type.id == LG_DATE && is_iso)
        read_all(read_date, form, sizeof(int64_t), column, n_rows, left);
    else if (type.id == LG_TIMESTAMP && is_iso)
        read_all(read_timestamp, form, sizeof(int64_t), column, n_rows, left);
    else if (type.id == LG_BOOLEAN)
        read_all(read_boolean, form, sizeof(int64_t), column, n_rows, left);
    else
        read_all(read_nothing, form, lg_type_width(type), column, n_rows, left);
}

void lg_quick_cells_read(const LgFieldReading *reading, LgContext *context, LgColumn *column, size_t n_rows,
                         uint64_t *left) {
    size_t size = lg_bits_words(MAX(n_rows, LG_BATCH_ROWS)) * sizeof *column->valid;
    column->valid = memset(lg_arena_take(&context->arena, size), 0xff, size);
    read_column(reading, column, n_rows, left);
}
