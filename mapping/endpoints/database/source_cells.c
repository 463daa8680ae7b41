#include "mapping/endpoints/database/source_cells.h"

#include <math.h>

#include "mapping/formats/text/cells.h"
#include "mapping/text/parse.h"
#include "mapping/text/print.h"
#include "mapping/text/utf8.h"

enum { LONGEST_MOMENT = 48 };

/* Takes SQLite's letter off `cell`, and gives it. */
static char open_loose(LgContext *context, LgView *cell, bool wants_real) {
    char kind = *cell->data++;
    cell->length--;
    double real;
    if (kind == 'b' || kind == 'h') {
        char *bytes = lg_arena_take(&context->arena, cell->length / 2 + 1);
        for (size_t i = 0; i < cell->length / 2; i++)
            bytes[i] =
                (char)(g_ascii_xdigit_value(cell->data[2 * i]) * 16 + g_ascii_xdigit_value(cell->data[2 * i + 1]));
        *cell = (LgView){bytes, cell->length / 2};
    } else if (kind == 'r' && !wants_real && lg_parse_double(cell->data, cell->length, &real)) {
        char *text = lg_arena_take(&context->arena, LG_PRINT_MAX);
        *cell = (LgView){text, lg_print_double(real, text)};
    }
    return (char)(kind == 'h' ? 't' : kind);
}

static bool read_whole(LgTypeId id, LgView cell, int64_t *out) {
    LgInt128 wide = 0;
    if (!lg_parse_int64(cell.data, cell.length, out)) {
        if (lg_parse_decimal(cell.data, cell.length, LG_MAX_PRECISION, 0, &wide) != LG_PARSED_EXACT ||
            wide != (int64_t)wide)
            return false;
        *out = (int64_t)wide;
    }
    int64_t most = id == LG_INT8 ? INT8_MAX : id == LG_INT16 ? INT16_MAX : id == LG_INT32 ? INT32_MAX : INT64_MAX;
    return id == LG_BOOLEAN ? *out == 0 || *out == 1 : *out <= most && *out >= -most - 1;
}

static bool read_decimal(LgType type, LgView cell, void *out) {
    LgInt128 value = 0;
    bool fits = lg_parse_decimal(cell.data, cell.length, type.precision, type.scale, &value) == LG_PARSED_EXACT;
    if (type.precision > LG_MAX_NARROW_PRECISION)
        *(LgInt128 *)out = value;
    else
        *(int64_t *)out = (int64_t)value;
    return fits;
}

static bool read_real(LgTypeId id, LgView cell, char kind, double *out) {
    int64_t whole;
    if (kind == 'i' && lg_parse_int64(cell.data, cell.length, &whole) && (LgInt128)(double)whole != whole)
        return false;
    if (!lg_parse_double(cell.data, cell.length, out))
        return false;
    bool was_finite = isfinite(*out);
    *out = id == LG_FLOAT ? (float)*out : *out;
    return !was_finite || isfinite(*out);
}

static bool parse_moment(LgView cell, int64_t *micros, bool *is_zoned) {
    if (lg_parse_timestamp(cell.data, cell.length, micros, is_zoned))
        return true;
    /* Oracle puts a space for the year's sign, and SQL Server one before the zone. */
    char tight[LONGEST_MOMENT + LG_PADDING] = "";
    size_t length = 0;
    for (size_t i = 0; i < cell.length && cell.length <= LONGEST_MOMENT; i++)
        if (cell.data[i] != ' ' || length == strlen("YYYY-MM-DD"))
            tight[length++] = cell.data[i];
    return lg_parse_timestamp(tight, length, micros, is_zoned);
}

static bool read_moment(const LgDbField *field, LgView cell, int64_t *out) {
    bool is_zoned = false;
    if (field->type.id == LG_DATE && lg_parse_date(cell.data, cell.length, out))
        return true;
    if (!parse_moment(cell, out, &is_zoned))
        return false;
    if (field->type.id == LG_DATE) {
        bool is_midnight = *out % LG_MICROS_PER_DAY == 0;
        *out /= LG_MICROS_PER_DAY;
        return is_midnight;
    }
    is_zoned |= field->column->type.id == LG_TIMESTAMP && !field->column->type.local;
    return is_zoned || field->type.local || lg_zone_instant(field->zone, *out, out);
}

static bool read_cell(const LgDbField *field, LgView cell, char kind, void *out) {
    bool truth;
    if (kind == 'b' && lg_type_storage(field->type) != LG_STORAGE_VIEW)
        return false;
    switch (field->type.id) {
    case LG_TEXT:
    case LG_BINARY:
        *(LgView *)out = cell;
        return field->type.id == LG_BINARY || !lg_utf8_find_invalid(cell.data, cell.length);
    case LG_DECIMAL:
        return read_decimal(field->type, cell, out);
    case LG_FLOAT:
    case LG_DOUBLE:
        return read_real(field->type.id, cell, kind, out);
    case LG_TIME:
        return lg_parse_time(cell.data, cell.length, out);
    case LG_DATE:
    case LG_TIMESTAMP:
        return read_moment(field, cell, out);
    default:
        if (field->type.id != LG_BOOLEAN || !lg_parse_boolean(cell.data, cell.length, &truth))
            return read_whole(field->type.id, cell, out);
        *(int64_t *)out = truth;
        return true;
    }
}

static bool would_widen(const LgDbField *field, LgContext *context, LgView cell) {
    LgDbField wider = *field;
    lg_db_field_see(&wider, context, cell);
    return !lg_type_equal(lg_db_field_guess(&wider), field->type);
}

LgColumn lg_db_field_read(const LgDbField *field, LgContext *context, const LgView *cells, size_t n_rows) {
    LgColumn column = lg_column_new(context, field->type, n_rows);
    size_t width = lg_type_width(field->type);
    bool is_real = lg_type_is_real(field->type);
    for (size_t row = 0; row < n_rows; row++) {
        LgView cell = cells[row];
        if (cell.null) {
            lg_column_set_null(context, &column, row);
            continue;
        }
        char kind = (char)(field->is_loose ? open_loose(context, &cell, is_real) : 0);
        bool fits = read_cell(field, cell, kind, (char *)column.values + row * width);
        bool is_doubted = field->is_guess && (!fits || (kind && (kind == 't') != (field->type.id == LG_TEXT)));
        if (is_doubted && would_widen(field, context, cells[row]))
            lg_context_stop(context, LG_ERROR_WIDEN, "column \"%s\" does not fit %s", field->name,
                            lg_type_name(field->type).text);
        if (fits)
            continue;
        g_autofree char *shown = lg_cell_show(cell);
        lg_row_error(context, row,
                     "column \"%s\": cannot read %s as %s; to keep it, give the column the type %s in columns",
                     field->name, shown, lg_type_name(field->type).text,
                     kind == 'b' || field->type.id == LG_TEXT ? "binary" : "text");
        lg_column_set_null(context, &column, row);
    }
    return column;
}

static void see_digits(LgDbField *field, LgView cell) {
    const char *point = memchr(cell.data, '.', cell.length);
    int shown = point ? (int)(cell.data + cell.length - point - 1) : 0, scale = 0, n_digits = 0;
    LgInt128 value;
    LgParsed parsed;
    while ((parsed = lg_parse_decimal(cell.data, cell.length, LG_MAX_PRECISION, scale, &value)) == LG_PARSED_ROUNDED &&
           scale < LG_MAX_PRECISION)
        scale++;
    if (parsed != LG_PARSED_EXACT)
        return;
    for (; value; value /= 10)
        n_digits++;
    field->whole_digits = MAX(field->whole_digits, n_digits - scale);
    field->scale = MAX(field->scale, scale);
    field->shown_scale = MAX(field->shown_scale, MAX(shown, scale));
}

void lg_db_field_see(LgDbField *field, LgContext *context, LgView cell) {
    char kind = (char)(field->is_loose ? open_loose(context, &cell, false) : 0);
    field->has_integers |= kind == 'i';
    field->has_reals |= kind == 'r';
    field->has_text |= kind == 't';
    field->has_bytes |= kind == 'b';
    if (field->column->type.id == LG_DECIMAL)
        see_digits(field, cell);
}

LgType lg_db_field_guess(const LgDbField *field) {
    if (field->column->type.id == LG_DECIMAL) {
        int room = LG_MAX_PRECISION - field->whole_digits;
        return (LgType){LG_DECIMAL, LG_MAX_PRECISION,
                        field->shown_scale <= room ? field->shown_scale : MIN(field->scale, room)};
    }
    return (LgType){field->has_bytes      ? LG_BINARY
                    : field->has_text     ? LG_TEXT
                    : field->has_reals    ? LG_DOUBLE
                    : field->has_integers ? LG_INT64
                                          : LG_TEXT};
}
