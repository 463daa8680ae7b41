#include "mapping/formats/csv/header_text.h"

#include <string.h>

#include "mapping/formats/csv/header.h"
#include "mapping/formats/csv/layout.h"

/* With fewer rows than this for each value, a column's first cell may well be a value that comes only once. */
enum { ROWS_PER_CATEGORY = 8, MOST_CATEGORIES = 8 };

static bool is_same(LgView a, LgView b) {
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

/* A file that lists fields or settings has such words both as names and as values. */
static bool is_usual_name(LgView cell) {
    static const char *const names[] = {"category", "code",  "column", "comment", "date", "description",
                                        "field",    "id",    "key",    "label",   "name", "status",
                                        "text",     "title", "type",   "value"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (cell.length == strlen(names[i]) && g_ascii_strncasecmp(cell.data, names[i], cell.length) == 0)
            return true;
    return false;
}

static bool is_address(LgView cell) {
    const char *at = memchr(cell.data, '@', cell.length);
    return (at && at > cell.data && memchr(at, '.', cell.data + cell.length - at)) ||
           memmem(cell.data, cell.length, "://", 3);
}

/* A number that stands for the shape of an address or a code; or 0 for plain words. Letters may vary in a code of
 * several digits, but not in one of few: col1 is a name above val1. */
static unsigned shape_of(LgView cell) {
    enum { ADDRESS = 1, HEXADECIMAL, CODE, SHORTEST_HEXADECIMAL = 16, SEVERAL_DIGITS = 3 };
    if (is_address(cell))
        return ADDRESS;
    size_t n_digits = 0, n_hexadecimal = 0;
    for (size_t at = 0; at < cell.length; at++) {
        n_digits += g_ascii_isdigit(cell.data[at]);
        n_hexadecimal += g_ascii_isxdigit(cell.data[at]) || cell.data[at] == '-';
    }
    if (!n_digits)
        return 0;
    if (n_hexadecimal == cell.length && cell.length >= SHORTEST_HEXADECIMAL)
        return HEXADECIMAL;
    unsigned shape = CODE;
    for (size_t at = 0, last = 0; at < cell.length; at++) {
        size_t kind = (guint8)cell.data[at];
        if (g_ascii_isdigit(kind))
            kind = '0';
        else if (n_digits >= SEVERAL_DIGITS && g_ascii_isalpha(kind))
            kind = g_ascii_isupper(kind) ? 'A' : 'a';
        shape = kind == last ? shape : shape * 31 + kind;
        last = kind;
    }
    return shape;
}

static bool are_categories(const LgView *cells, size_t count) {
    LgView seen[MOST_CATEGORIES];
    size_t n_seen = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < n_seen && !is_same(seen[at], cells[i]))
            at++;
        if (at == MOST_CATEGORIES)
            return false;
        seen[at] = cells[i];
        n_seen += at == n_seen;
    }
    return count && n_seen * ROWS_PER_CATEGORY <= count;
}

/* 1 if `first` belongs with the cells below it, -1 if it stands apart from them, 0 if there is no telling. */
static int weigh(LgView first, const LgView *below, size_t count) {
    unsigned shape = shape_of(first);
    size_t n_same = 0, n_alike = 0, n_shaped = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned shape_below = shape_of(below[i]);
        n_same += is_same(first, below[i]);
        n_shaped += shape_below != 0;
        n_alike += shape && shape_below == shape;
    }
    if (is_usual_name(first))
        return -1;
    if (n_same > (first.length == 1) || n_alike * 2 > count)
        return 1;
    return -((!shape && count && n_shaped == count) || (!n_same && are_categories(below, count)));
}

bool lg_csv_text_is_data(const LgCsvSettings *settings, const LgCsvTrial *trial) {
    size_t rows[LG_CSV_SAMPLE_RECORDS], n_rows = 0;
    LgView names = lg_csv_record(&trial->index, trial->header);
    bool may_repeat = trial->shapes[trial->header].n_filled > 1;
    for (size_t record = trial->header + 1; record < trial->n_records; record++)
        if (trial->shapes[record].n_filled && !lg_csv_is_rule(trial, record) &&
            !(may_repeat && lg_csv_repeats_header(names, lg_csv_record(&trial->index, record))))
            rows[n_rows++] = record;

    int balance = 0;
    for (size_t column = 0; column < trial->shapes[trial->header].used; column++) {
        LgView first = lg_csv_content(settings, trial, trial->header, column), below[LG_CSV_SAMPLE_RECORDS];
        size_t count = 0;
        for (size_t i = 0; i < n_rows; i++) {
            below[count] = lg_csv_content(settings, trial, rows[i], column);
            count += below[count].length > 0;
        }
        balance += lg_csv_is_wordy(first) ? weigh(first, below, count) : 0;
    }
    return balance > 0;
}
