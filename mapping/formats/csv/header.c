#include "mapping/formats/csv/header.h"

#include <string.h>

enum { MOST_TITLES = 20 };

LgView lg_csv_content(const LgCsvSettings *settings, const LgCsvTrial *trial, size_t record, size_t column) {
    LgView cell = {""};
    if (column < trial->shapes[record].used)
        cell = lg_csv_trim(lg_csv_trial_cell(trial, record, column));
    if (cell.length >= 2 && trial->dialect.quote && *cell.data == trial->dialect.quote)
        cell = lg_csv_trim((LgView){cell.data + 1, cell.length - 2});
    for (guint i = 0; settings->null_values && i < settings->null_values->len; i++) {
        const char *spelling = ((const LgYaml *)settings->null_values->pdata[i])->text;
        if (strlen(spelling) == cell.length && memcmp(spelling, cell.data, cell.length) == 0)
            cell.length = 0;
    }
    return cell;
}

static size_t count_digits(LgView cell) {
    size_t count = 0;
    while (count < cell.length && g_ascii_isdigit(cell.data[count]))
        count++;
    return count;
}

/* A number that stands for how a number or a date is spelt, digits aside; or 0 for anything else. A year has its own,
 * since years often name columns of other numbers. */
static unsigned pattern_of(LgView cell) {
    enum { YEAR = 1, ISO_DATE, OTHER };
    size_t n_digits = count_digits(cell);
    if (n_digits == 4 && cell.length == 4 && (memcmp(cell.data, "19", 2) == 0 || memcmp(cell.data, "20", 2) == 0))
        return YEAR;
    if (n_digits == 4 && cell.length >= strlen("2000-01-01") && cell.data[4] == '-' && cell.data[7] == '-')
        return ISO_DATE;
    unsigned pattern = OTHER;
    bool has_digit = false;
    for (size_t at = 0; at < cell.length; at++) {
        has_digit |= g_ascii_isdigit(cell.data[at]);
        if (!g_ascii_isdigit(cell.data[at]) && (at || *cell.data != '-'))
            pattern = pattern * 31 + (guint8)cell.data[at];
    }
    return has_digit && !lg_csv_is_wordy(cell) ? pattern : 0;
}

/* pandas and others name columns 0, 1, 2. */
static bool counts_from_zero(const LgCsvSettings *settings, const LgCsvTrial *trial, size_t record) {
    size_t first = !lg_csv_content(settings, trial, record, 0).length, used = trial->shapes[record].used;
    for (size_t i = first; i < used; i++) {
        LgView cell = lg_csv_content(settings, trial, record, i);
        if (!cell.length || count_digits(cell) != cell.length || g_ascii_strtoull(cell.data, NULL, 10) != i - first)
            return false;
    }
    return used > first + 1;
}

LgCsvLikeness lg_csv_compare_with_rows(const LgCsvSettings *settings, const LgCsvTrial *trial, size_t record) {
    LgCsvLikeness likeness = {0};
    LgView word = {""};
    for (size_t column = 0; column < trial->shapes[record].used; column++) {
        LgView cell = lg_csv_content(settings, trial, record, column);
        unsigned pattern = pattern_of(cell);
        size_t n_filled = 0, n_values = 0, n_alike = 0;
        for (size_t row = record + 1; row < trial->n_records && cell.length && !n_alike; row++) {
            LgView below = lg_csv_content(settings, trial, row, column);
            unsigned pattern_below = pattern_of(below);
            n_filled += pattern_below || lg_csv_is_wordy(below);
            n_values += pattern_below != 0;
            n_alike += pattern && pattern_below == pattern;
            if (!pattern && n_values < n_filled)
                break;
        }
        likeness.n_values += pattern != 0;
        likeness.n_alike += n_alike;
        if (pattern || !n_values || n_values < n_filled)
            continue;
        likeness.words_differ |=
            *cell.data == '(' || *cell.data == '[' ||
            (word.length && (word.length != cell.length || memcmp(word.data, cell.data, cell.length) != 0));
        likeness.n_words += lg_csv_is_wordy(cell);
        likeness.n_signs += !lg_csv_is_wordy(cell);
        word = cell;
    }
    if (counts_from_zero(settings, trial, record))
        likeness.n_alike = 0;
    return likeness;
}

bool lg_csv_is_rule(const LgCsvTrial *trial, size_t record) {
    size_t n_marks = 0;
    for (size_t i = 0; record < trial->n_records && i < trial->shapes[record].used; i++) {
        LgView cell = lg_csv_trial_cell(trial, record, i);
        for (size_t at = 0; at < cell.length; at++) {
            if (cell.data[at] != ' ' && cell.data[at] != '-' && cell.data[at] != '=')
                return false;
            n_marks += cell.data[at] != ' ';
        }
    }
    return n_marks > 2 * trial->width;
}

/* Case, spaces and punctuation aside. A name may have been cut to its width. */
static bool spells(LgView cell, const char *name, size_t width) {
    size_t at = 0;
    for (;; at++, name++) {
        while (at < cell.length && (cell.data[at] == ' ' || g_ascii_ispunct(cell.data[at])))
            at++;
        while (*name == ' ' || g_ascii_ispunct(*name))
            name++;
        if (at == cell.length || !*name || g_ascii_tolower(cell.data[at]) != g_ascii_tolower(*name))
            return cell.length && at == cell.length && (!*name || (cell.length + 1 >= width && cell.length > 2));
    }
}

static bool spells_names(const LgCsvSettings *settings, const LgCsvTrial *trial, size_t record) {
    const LgWidths *widths = trial->dialect.widths;
    size_t count = 0;
    for (size_t i = 0; i < widths->count; i++)
        count += spells(lg_csv_content(settings, trial, record, i), widths->names[i]->text, widths->of[i]);
    return count * 2 > widths->count;
}

static bool has_all_names(const LgCsvSettings *settings, const LgCsvTrial *trial, size_t record) {
    size_t count = trial->dialect.widths->count;
    if (trial->shapes[record].n_filled != count || trial->shapes[record].used != count || lg_csv_is_rule(trial, record))
        return false;
    LgCsvLikeness likeness = lg_csv_compare_with_rows(settings, trial, record);
    return likeness.n_words && !likeness.n_alike;
}

bool lg_fixed_find_header(const LgCsvSettings *settings, LgCsvTrial *trial) {
    bool named = trial->dialect.widths->names;
    for (size_t record = trial->header; record < MIN(trial->n_records, MOST_TITLES); record++) {
        if (named ? spells_names(settings, trial, record) : has_all_names(settings, trial, record)) {
            /* Names above units are not a title. */
            LgCsvShape above = trial->shapes[record - (record > 0)];
            trial->header = record - (!named && record && above.n_filled == trial->dialect.widths->count &&
                                      above.used == above.n_filled && !lg_csv_is_rule(trial, record - 1));
            return true;
        }
        if (!named && lg_csv_compare_with_rows(settings, trial, record).n_alike * 2 >= trial->shapes[record].used &&
            trial->shapes[record].used)
            break;
    }
    return !named;
}
