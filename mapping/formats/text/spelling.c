#include "mapping/formats/text/spelling.h"

#include <float.h>

/* In a format, any punctuation stands for any other. A year of two digits leaves the century open, so it is not here.
 */
static const char *const date_spellings[LG_N_DATE_SPELLINGS] = {
    [LG_DATES_DAY_FIRST] = "DD/MM/YYYY",
    "MM/DD/YYYY",
    "YYYY/MM/DD",
    "DD-MON-YYYY",
    "DD MONTH YYYY",
    "MON DD, YYYY",
    "MONTH DD, YYYY",
};
static const char *const clock_spellings[LG_N_CLOCK_SPELLINGS] = {
    "", " HH24:MI:SS", " HH24:MI", " HH24:MI:SS.US", " HH12:MI:SS AM", " HH12:MI AM",
};

static gboolean compile(LgDateFormat **formats, const char *date, GError **error) {
    if (!(formats[0] = lg_date_format_new(date, LG_DATE_FORMAT_READ, error)))
        return FALSE;
    for (size_t i = 1; i < LG_N_CLOCK_SPELLINGS && !lg_date_format_has_time(formats[0]); i++) {
        g_autofree char *format = g_strconcat(date, clock_spellings[i], NULL);
        formats[i] = lg_date_format_new(format, LG_DATE_FORMAT_READ, NULL);
    }
    return TRUE;
}

gboolean lg_spellings_compile_dates(LgSpellings *spellings, const char *format, GError **error) {
    if (format)
        return compile(spellings->formats[LG_DATES_GIVEN], format, error);
    for (size_t i = LG_DATES_DAY_FIRST; i < LG_N_DATE_SPELLINGS; i++)
        compile(spellings->formats[i], date_spellings[i], NULL);
    return TRUE;
}

void lg_spellings_clear(LgSpellings *spellings) {
    for (size_t i = 0; i < LG_N_DATE_SPELLINGS; i++)
        for (size_t j = 0; j < LG_N_CLOCK_SPELLINGS; j++)
            g_clear_pointer(&spellings->formats[i][j], lg_date_format_free);
}

const char *lg_date_spelling_name(unsigned spelling) {
    return date_spellings[spelling];
}

/* Formats are lenient, and would take 1.2.3 or 20240102 for a date. Unasked, we want the year whole and set apart. */
static bool has_full_year(LgView cell) {
    unsigned run = 0, n_runs = 0;
    for (size_t i = 0; i <= cell.length && n_runs < 3; i++) {
        if (i < cell.length && g_ascii_isdigit(cell.data[i])) {
            run++;
        } else if (run > 2) {
            return run == 4 && cell.length >= 8 && cell.data[i - 4] >= '1' &&
                   cell.data[i - 4] <= '2' + 7 * (cell.data[i - 1] == '9');
        } else {
            n_runs += run > 0;
            run = 0;
        }
    }
    return false;
}

bool lg_spelt_moment(const LgSpellings *spellings, unsigned spelling, LgView cell, LgMoment *out) {
    *out = (LgMoment){0};
    LgDateFormat *const *formats = spellings->formats[spelling];
    bool may_fit = spelling == LG_DATES_GIVEN || (spelling != LG_DATES_ISO && has_full_year(cell));
    for (size_t i = 0; may_fit && i < LG_N_CLOCK_SPELLINGS && formats[i]; i++) {
        if (lg_date_format_parse(formats[i], cell.data, cell.length, &out->micros)) {
            out->has_time = lg_date_format_has_time(formats[i]);
            return true;
        }
    }
    out->has_time = cell.length > strlen("YYYY-MM-DD");
    return lg_parse_timestamp(cell.data, cell.length, &out->micros, &out->zoned);
}

bool lg_moment_to_utc(const LgSpellings *spellings, LgMoment moment, int64_t *micros) {
    *micros = moment.micros;
    return moment.zoned || !spellings->zone || lg_zone_instant(spellings->zone, moment.micros, micros);
}

typedef struct {
    const char *at, *end;
} Rest;

static bool take(Rest *rest, const char *text) {
    size_t length = strlen(text);
    if ((size_t)(rest->end - rest->at) < length || memcmp(rest->at, text, length) != 0)
        return false;
    rest->at += length;
    return true;
}

static unsigned copy_digits(Rest *rest, LgNumeral *numeral) {
    const char *start = rest->at;
    while (rest->at < rest->end && *rest->at >= '0' && *rest->at <= '9')
        numeral->plain[numeral->length++] = *rest->at++;
    return rest->at - start;
}

/* Spreadsheets write no-break spaces and curly apostrophes where people type plain ones. */
static char take_group_mark(Rest *rest, char point) {
    if (rest->at == rest->end || *rest->at == point)
        return 0;
    if (*rest->at == ',' || *rest->at == '.' || *rest->at == ' ' || *rest->at == '\'')
        return *rest->at++;
    if (take(rest, "\u00a0") || take(rest, "\u202f"))
        return ' ';
    return take(rest, "\u2019") ? '\'' : 0;
}

/* Groups are of three digits; in India, all but the last are of two. */
static bool copy_whole(Rest *rest, char point, LgNumeral *out) {
    const char *start = rest->at;
    unsigned first = out->n_whole = copy_digits(rest, out), last = 0, middle = 0;
    out->is_code = first > 1 && *start == '0';
    for (char mark; (mark = take_group_mark(rest, point));) {
        if (first < 1 || first > 3 || *start == '0' || (out->group && mark != out->group) || (middle && last != middle))
            return false;
        out->group = mark;
        middle = last;
        out->n_whole += last = copy_digits(rest, out);
        if (last < 2)
            return false;
    }
    return !out->group ||
           (last == 3 && (middle == 0 || middle == 3 || (middle == 2 && first < 3 && out->group == ',')));
}

static bool copy_exponent(Rest *rest, LgNumeral *out) {
    out->plain[out->length++] = 'e';
    bool negative = take(rest, "-"), is_signed = negative || take(rest, "+");
    if (negative)
        out->plain[out->length++] = '-';
    out->has_exponent = true;
    out->bare_exponent = !is_signed && !out->n_places;
    return copy_digits(rest, out) > 0 && !out->group;
}

static unsigned count_significant(const char *at, const char *end) {
    while (at < end && (*at < '1' || *at > '9'))
        at++;
    while (at < end && (end[-1] < '1' || end[-1] > '9'))
        end--;
    return end - at - (memchr(at, '.', end - at) != NULL);
}

/* Accounts write a negative amount as (1.50) or 1.50-. */
static bool take_ledger_minus(Rest *rest) {
    bool brackets = *rest->at == '(' && rest->end[-1] == ')';
    if (!brackets && rest->end[-1] != '-')
        return false;
    rest->at += brackets;
    rest->end--;
    return true;
}

bool lg_spelt_number(const LgSpellings *spellings, char point, LgView cell, LgNumeral *out) {
    if (cell.length >= sizeof out->plain)
        return false;
    memset(&out->length, 0, sizeof *out - offsetof(LgNumeral, length));
    Rest rest = {cell.data, cell.data + cell.length};
    bool ledger = take_ledger_minus(&rest), plus = !ledger && take(&rest, "+");
    if (ledger || (!plus && (take(&rest, "-") || take(&rest, "\u2212"))))
        out->plain[out->length++] = '-';
    if (rest.at < rest.end && g_ascii_isalpha(*rest.at)) {
        double value;
        memcpy(out->plain, cell.data, out->length = cell.length);
        return out->is_word = lg_parse_double(cell.data, cell.length, &value);
    }

    if (!copy_whole(&rest, point, out) || (out->group && spellings->knows_group && out->group != spellings->group))
        return false;
    if (take(&rest, (char[]){point, 0})) {
        out->plain[out->length++] = '.';
        if (!(out->n_places = copy_digits(&rest, out)))
            return false;
    }
    out->n_significant = count_significant(out->plain, out->plain + out->length);
    if ((take(&rest, "e") || take(&rest, "E")) && !copy_exponent(&rest, out))
        return false;
    out->is_code |= (plus || ledger) && !out->n_places;
    out->plain[out->length] = '\0';
    return rest.at == rest.end && out->n_whole + out->n_places > 0;
}

bool lg_numeral_to_double(const LgNumeral *numeral, double *out) {
    /* Programs print a double with up to 17 digits, or with 19 and an exponent. A long whole number is an identifier.
     */
    unsigned most = numeral->has_exponent ? 19 : numeral->n_places ? DBL_DECIMAL_DIG : DBL_DIG;
    return numeral->n_significant <= most && lg_parse_double(numeral->plain, numeral->length, out);
}
