/* The ways in which people write numbers and dates. Guessing a column's type and reading its cells both go through
 * here, so they agree. Cells are not empty, and have no spaces around them. */
#pragma once
#include <string.h>

#include "mapping/text/date_format.h"
#include "mapping/text/parse.h"
#include "mapping/text/zone.h"

/* LG_DATES_ISO needs no format, and every other spelling accepts it too. LG_DATES_GIVEN is `date_format`. */
enum { LG_DATES_ISO, LG_DATES_GIVEN, LG_DATES_DAY_FIRST, LG_DATES_MONTH_FIRST, LG_N_DATE_SPELLINGS = 9 };
enum { LG_N_CLOCK_SPELLINGS = 6 };

/* What the source's keys allow. */
typedef struct {
    char point; /* 0: either. */
    char group; /* If `knows_group`; 0 is then none. */
    bool knows_group;
    LgZone *zone; /* Of timestamps that name none. Borrowed; NULL for UTC. */
    LgDateFormat *formats[LG_N_DATE_SPELLINGS][LG_N_CLOCK_SPELLINGS];
} LgSpellings;

/* Allows `format` alone or, if that is NULL, the common spellings. */
gboolean lg_spellings_compile_dates(LgSpellings *spellings, const char *format, GError **error);
void lg_spellings_clear(LgSpellings *spellings);

/* As `date_format` would have it. For those past LG_DATES_GIVEN. */
const char *lg_date_spelling_name(unsigned spelling);

typedef struct {
    int64_t micros; /* UTC if `zoned`, else on the clock. */
    bool zoned, has_time;
} LgMoment;

bool lg_spelt_moment(const LgSpellings *spellings, unsigned spelling, LgView cell, LgMoment *out);

/* False if the source's zone skips that time. */
bool lg_moment_to_utc(const LgSpellings *spellings, LgMoment moment, int64_t *micros);

typedef struct {
    char plain[400]; /* As mapping/text/parse.h reads it, and then a NUL. Has room for any double. */
    unsigned length;
    unsigned n_whole, n_places, n_significant; /* Digits. */
    char group;                                /* The mark between its thousands, or 0. */
    bool has_exponent;
    bool bare_exponent; /* 1E5, which may as well be a code. */
    bool is_word;       /* NaN or Infinity. */
    bool is_code;       /* 007, +47 or (1): as a number it would lose something. */
} LgNumeral;

bool lg_spelt_number(const LgSpellings *spellings, char point, LgView cell, LgNumeral *out);

/* Whether a double keeps all that the numeral says. */
bool lg_numeral_to_double(const LgNumeral *numeral, double *out);

typedef struct {
    int64_t digits; /* With the sign, and without the point. */
    unsigned n_whole, n_places;
} LgShortNumber;

/* The number whose eight digits are the bytes of `word`, from the lowest. */
static inline uint64_t lg_digits_value(uint64_t word) {
    word = (word * 2561 >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 6553601 >> 16) & UINT64_C(0x0000ffff0000ffff);
    return word * UINT64_C(42949672960001) >> 32;
}

/* Up to eight characters at once. `word` has them in its top bytes, each less '0'. */
static inline bool lg_eight_digits(uint64_t word, char point, uint64_t *value, unsigned *n_places) {
    uint64_t others = ((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080);
    if (others) {
        unsigned shift = __builtin_ctzll(others) - 7;
        if ((others & (others - 1)) || (char)(word >> shift) != (point ^ '0') || shift == 56)
            return false;
        uint64_t before = ((uint64_t)1 << shift) - 1;
        word = (word & before) << 8 | (word & ~before << 8);
        *n_places = 7 - shift / 8;
    }
    *value = lg_digits_value(word);
    return true;
}

static inline uint64_t lg_load_digits(const char *at, unsigned length) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return (GUINT64_FROM_LE(word) ^ UINT64_C(0x3030303030303030)) << (64 - 8 * length);
}

/* The commonest numbers, quickly: an optional minus, and up to 16 digits and point with no needless 0 in front. */
static inline bool lg_short_number(LgView cell, char point, LgShortNumber *out) {
    bool negative = *cell.data == '-';
    const char *at = cell.data + negative;
    unsigned length = cell.length - negative, n_places = 0;
    uint64_t value;
    if (G_LIKELY(length - 1 < 8)) {
        if (!lg_eight_digits(lg_load_digits(at, length), point, &value, &n_places))
            return false;
    } else {
        uint64_t high;
        unsigned high_places = 0;
        if (length - 1 >= 16 || !lg_eight_digits(lg_load_digits(at, length - 8), point, &high, &high_places) ||
            !lg_eight_digits(lg_load_digits(at + length - 8, 8), point, &value, &n_places) || (high_places && n_places))
            return false;
        value += high * (n_places ? 10000000 : 100000000);
        n_places = high_places ? high_places + 8 : n_places;
    }
    unsigned n_whole = length - n_places - (n_places > 0);
    *out = (LgShortNumber){negative ? -(int64_t)value : (int64_t)value, n_whole, n_places};
    return n_whole - 1 < 16U >> 4 * (*at == '0'); /* One comparison, so no branch on the length. */
}
