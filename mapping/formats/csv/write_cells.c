#include "mapping/formats/csv/write_cells.h"

#include <string.h>

#include "mapping/formats/json/bytes.h"
#include "mapping/formats/json/print.h"
#include "mapping/formats/text/print_cells.h"

enum { HALF = sizeof(LgJsonBytes), CHUNK = 2 * HALF };

static inline uint64_t find_special(const char *text, signed char delimiter, signed char quote) {
    LgJsonBytes bytes = lg_json_load(text);
    return lg_json_bits((bytes == delimiter) | (bytes == quote) | (bytes == '\n') | (bytes == '\r'));
}

/* Whether a cell holds the quote, a line end, or what may begin a delimiter. */
static inline bool has_special(LgView cell, signed char delimiter, signed char quote) {
    if (cell.length <= HALF)
        return find_special(cell.data, delimiter, quote) & ((UINT64_C(1) << cell.length) - 1);
    for (size_t at = 0;; at += CHUNK) {
        uint64_t found = find_special(cell.data + at, delimiter, quote) |
                         find_special(cell.data + at + HALF, delimiter, quote) << HALF;
        if (cell.length - at <= CHUNK)
            return found & ((UINT64_C(1) << (cell.length - at)) - 1);
        if (found)
            return true;
    }
}

/* Each quote is doubled by copying the rest of its chunk once more, a byte further on. */
static LgView in_quotes(LgView cell, char quote, LgArena *arena) {
    char *start = lg_arena_take(arena, 2 * (size_t)cell.length + 2), *to = start + 1;
    *start = quote;
    for (size_t at = 0; at < cell.length; at += CHUNK) {
        const char *from = cell.data + at;
        size_t length = MIN(cell.length - at, CHUNK);
        uint64_t quotes = lg_json_bits(lg_json_load(from) == (signed char)quote) |
                          lg_json_bits(lg_json_load(from + HALF) == (signed char)quote) << HALF;
        lg_copy_padded(to, from, CHUNK);
        for (quotes &= (UINT64_C(1) << length) - 1; quotes; quotes &= quotes - 1) {
            unsigned inner = __builtin_ctzll(quotes);
            lg_copy_padded(++to + inner, from + inner, CHUNK);
        }
        to += length;
    }
    *to++ = quote;
    lg_arena_give_back(arena, to);
    return (LgView){start, to - start};
}

static gboolean fail_unquoted(LgView cell, GError **error) {
    g_autofree char *start = g_utf8_make_valid(cell.data, MIN(cell.length, 60));
    return lg_fail(error, LG_ERROR_DATA,
                   "\"%s\" cannot be written without quotes: it holds the delimiter or a line end, or would read as "
                   "NULL\n  leave quote out of the target, or set another delimiter or null_value",
                   start);
}

static inline bool reads_as_null(const LgCsvLayout *layout, LgView cell) {
    return cell.length == layout->null_value.length && memcmp(cell.data, layout->null_value.data, cell.length) == 0;
}

static gboolean quote_cells(const LgCsvLayout *layout, LgView *cells, size_t count, LgArena *arena, GError **error) {
    const char delimiter = layout->delimiter.text[0], quote = layout->quote;
    if (layout->widths)
        return TRUE;
    for (size_t i = 0; i < count; i++) {
        LgView cell = cells[i];
        if (cell.null) {
            cells[i] = layout->null_value;
        } else if (has_special(cell, delimiter, quote ? quote : delimiter) || reads_as_null(layout, cell) ||
                   (!cell.length && quote)) {
            if (!quote)
                return fail_unquoted(cell, error);
            cells[i] = in_quotes(cell, quote, arena);
        }
    }
    return TRUE;
}

/* Printed values hold only letters, digits and these signs, and are never empty. */
static bool printed_cells_are_final(const LgCsvLayout *layout) {
    const char *signs = "+-.:", delimiter = layout->delimiter.text[0];
    return !layout->null_value.length && !g_ascii_isalnum(delimiter) && !strchr(signs, delimiter) &&
           !(layout->quote && strchr(signs, layout->quote));
}

static gboolean check_binary(const LgView *cells, size_t count, GError **error) {
    for (size_t i = 0; i < count; i++)
        if (!cells[i].null && !g_utf8_validate_len(cells[i].data, cells[i].length, NULL))
            return lg_fail(error, LG_ERROR_DATA,
                           "a CSV file holds text, and these bytes are not UTF-8\n"
                           "  leave the field out, or write Parquet");
    return TRUE;
}

gboolean lg_csv_column_cells(const void *data, const LgColumn *column, size_t first, size_t count, LgArena *arena,
                             LgView *cells, GError **error) {
    const LgCsvLayout *layout = data;
    const LgView null = {lg_view_empty.data, 0, true};
    if (column->raw) {
        memcpy(cells, column->raw + first, count * sizeof *cells);
    } else if (lg_type_is_nested(column->type)) {
        if (!lg_json_print_cells(LG_JSON_EXACT, null, column, first, count, arena, cells, error))
            return FALSE;
    } else if (lg_type_storage(column->type) == LG_STORAGE_VIEW) {
        const LgView *values = (const LgView *)column->values + first;
        for (size_t i = 0; i < count; i++)
            cells[i] = (LgView){values[i].data, values[i].length, !lg_column_is_valid(column, first + i)};
    } else {
        lg_print_cells(column, first, count, null, false, arena, cells);
        if (printed_cells_are_final(layout))
            return TRUE;
    }
    return (column->type.id != LG_BINARY || check_binary(cells, count, error)) &&
           quote_cells(layout, cells, count, arena, error);
}
