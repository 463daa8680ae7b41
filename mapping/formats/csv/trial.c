#include "mapping/formats/csv/trial.h"

static LgCsvShape shape_of(const LgCsvTrial *trial, size_t record) {
    LgCsvShape shape = {lg_csv_record_width(&trial->index, record)};
    for (size_t i = 0; i < shape.width; i++) {
        if (lg_csv_trim(lg_csv_trial_cell(trial, record, i)).length) {
            shape.n_filled++;
            shape.used = i + 1;
        }
    }
    return shape;
}

size_t lg_csv_trial_usual_width(const LgCsvTrial *trial, size_t first) {
    size_t best = 1, best_count = 0;
    for (size_t i = first; i < trial->n_records; i++) {
        size_t count = 0, width = trial->shapes[i].width;
        for (size_t j = i; j < trial->n_records && width > 1 && width != best; j++)
            count += trial->shapes[j].width == width && trial->shapes[j].n_filled;
        if (count > best_count) {
            best = width;
            best_count = count;
        }
    }
    return best;
}

/* Whether a record has the usual width, trailing delimiters aside. */
static bool fits(const LgCsvTrial *trial, size_t record) {
    LgCsvShape shape = trial->shapes[record];
    return shape.n_filled && (shape.width == trial->width || shape.used == trial->width ||
                              (shape.width + 1 == trial->width && shape.width > 1 && record == trial->header));
}

static size_t count_fitting(const LgCsvTrial *trial) {
    size_t count = 0;
    for (size_t i = trial->header; i < trial->n_records; i++)
        count += fits(trial, i);
    return count;
}

bool lg_csv_is_wordy(LgView cell) {
    for (size_t at = 0; at < cell.length; at++)
        if (g_ascii_isalpha(cell.data[at]) || cell.data[at] & 0x80 || cell.data[at] == '#')
            return true;
    return false;
}

/* Whether a cell is filled but has no letter, as a number or a date. */
static bool has_number(const LgCsvTrial *trial, size_t record) {
    for (size_t i = 0; i < trial->shapes[record].used; i++) {
        LgView cell = lg_csv_trim(lg_csv_trial_cell(trial, record, i));
        if (cell.length && !lg_csv_is_wordy(cell))
            return true;
    }
    return false;
}

/* One column, such as that of a table's row labels, may lack a name. */
static bool looks_like_names(const LgCsvTrial *trial, size_t record) {
    return trial->shapes[record].n_filled + 1 >= trial->shapes[record].used && !has_number(trial, record);
}

/* A few captions that span the columns, above a full row of names, above values. */
static bool is_caption(const LgCsvTrial *trial, size_t record) {
    return record + 2 < trial->n_records && trial->shapes[record].n_filled * 2 <= trial->width &&
           trial->shapes[record + 1].n_filled == trial->width && looks_like_names(trial, record + 1) &&
           has_number(trial, record + 2);
}

static bool could_be_title(const LgCsvTrial *trial, size_t record) {
    LgCsvShape shape = trial->shapes[record];
    return shape.used <= 1 || is_caption(trial, record) || shape.used * 2 <= trial->width ||
           (shape.width < trial->width && record + 1 < trial->n_records && !trial->shapes[record + 1].n_filled);
}

/* One word above lines such as `Lee, Ann` may name a single column, whose commas a spreadsheet with another delimiter
 * leaves unquoted. */
static bool may_be_one_column(const LgCsvTrial *trial, size_t table) {
    if (trial->dialect.delimiter != ',' || table != trial->header + 1 || trial->shapes[trial->header].width > 1)
        return false;
    for (size_t record = table; record < trial->n_records; record++)
        if (has_number(trial, record) ||
            (trial->shapes[record].width > 1 && *lg_csv_trial_cell(trial, record, 1).data != ' '))
            return false;
    return true;
}

/* Moves the header down past titles: short records above a table that starts with names or after a gap. */
static void skip_titles(LgCsvTrial *trial) {
    size_t first = trial->header, table = first, n_titles = 0, n_below = 0, n_fitting = 0;
    for (; table < trial->n_records && could_be_title(trial, table); table++)
        n_titles += trial->shapes[table].n_filled && *lg_csv_trial_cell(trial, table, 0).data != '#';
    for (size_t i = table; i < trial->n_records; i++) {
        n_below += trial->shapes[i].n_filled > 0;
        n_fitting += i == table || fits(trial, i);
    }
    if (table == first || n_fitting < 2 || n_fitting * 2 <= n_below || (trial->width == 2 && n_fitting <= n_titles))
        return;
    /* A first record that fits may be a header with nameless columns, or with rows that end early. */
    if (fits(trial, first) && trial->shapes[first].used > 1 && trial->shapes[table - 1].n_filled &&
        !is_caption(trial, table - 1))
        return;
    if ((looks_like_names(trial, table) && !may_be_one_column(trial, table)) || !trial->shapes[table - 1].n_filled)
        trial->header = table;
    else
        trial->unsure = !fits(trial, first);
}

static void try_dialect(LgCsvDialect dialect, bool finds_header, const char *text, size_t length, LgArena *arena,
                        LgCsvTrial *out) {
    *out = (LgCsvTrial){dialect, lg_csv_index(dialect, text, length, arena)};
    out->n_records = MIN(out->index.n_records, LG_CSV_SAMPLE_RECORDS);
    for (size_t i = 0; i < out->n_records; i++)
        out->shapes[i] = shape_of(out, i);
    out->width = lg_csv_trial_usual_width(out, 0);
    while (finds_header && out->header < out->n_records && !out->shapes[out->header].n_filled)
        out->header++;
    if (finds_header && out->width > 1 && !dialect.widths)
        skip_titles(out);
    bool splits = out->header < out->n_records && (out->shapes[out->header].width > 1 || out->unsure);
    out->n_fitting = splits ? count_fitting(out) : 0;
}

static bool is_better(const LgCsvTrial *trial, const LgCsvTrial *best) {
    if (trial->n_fitting != best->n_fitting || !trial->n_fitting)
        return trial->n_fitting > best->n_fitting;
    /* Where both fit, commas are more likely to be in the values than anything else is. */
    return trial->header != best->header ? trial->header < best->header : trial->width >= best->width;
}

/* Whether every delimiter of the records from `first` up to `end` has a space beside it. */
static bool is_padded(const LgCsvTrial *trial, size_t first, size_t end) {
    bool any = false;
    for (size_t record = first; record < MIN(end, trial->n_records); record++) {
        for (size_t i = 1; i < trial->shapes[record].used; i++, any = true) {
            LgView before = lg_csv_trial_cell(trial, record, i - 1), after = lg_csv_trial_cell(trial, record, i);
            if (*after.data != ' ' && !(before.length && before.data[before.length - 1] == ' '))
                return false;
        }
    }
    return any;
}

/* Whether every second cell is empty, as when the delimiter comes twice between values. */
static bool is_doubled(const LgCsvTrial *trial) {
    for (size_t record = trial->header; record < trial->n_records; record++)
        for (size_t i = 1; i < trial->shapes[record].width; i += 2)
            if (trial->shapes[record].width % 2 == 0 || lg_csv_trial_cell(trial, record, i).length)
                return false;
    return trial->header < trial->n_records && trial->shapes[trial->header].used > 1;
}

void lg_csv_trial_choose(const LgCsvSettings *settings, LgCsvDialect dialect, const char *text, size_t length,
                         LgArena *arena, LgCsvTrial *best) {
    const char given[] = {dialect.delimiter, 0}, *delimiters = *given ? given : ",|;\t";
    bool trim = dialect.trim;
    dialect.trim |= !settings->knows_trim; /* So that quotes after spaces hold while we look. */
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        LgCsvTrial trial;
        dialect.delimiter = *delimiter;
        try_dialect(dialect, !settings->knows_header, text, length, arena, &trial);
        if (delimiter == delimiters || is_better(&trial, best))
            *best = trial;
    }
    if (!*given && best->dialect.delimiter == '|' && is_doubled(best)) {
        dialect = best->dialect;
        dialect.rest = "|";
        try_dialect(dialect, !settings->knows_header, text, length, arena, best);
    }
    if (!settings->knows_trim)
        trim = is_padded(best, best->header, best->header + 1) ||
               (best->n_fitting > 2 && is_padded(best, best->header + 1, LG_CSV_SAMPLE_RECORDS));
    if (trim != best->dialect.trim) {
        dialect = best->dialect;
        dialect.trim = trim;
        try_dialect(dialect, !settings->knows_header, text, length, arena, best);
    }
}
