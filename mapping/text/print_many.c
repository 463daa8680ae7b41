#include "mapping/text/print_many.h"

#include "mapping/column/cpu.h"
#include "mapping/text/parse.h"
#include "mapping/text/print_digits.h"

/* From March of the year 0 to the end of 9999. */
enum { N_USUAL_DAYS = LG_DAYS_BEFORE_1970 + 2932897 };

LG_VECTORISED(spread_all, (const uint32_t *numbers, size_t count, uint64_t *restrict digits),
              (numbers, count, digits)) {
    for (size_t i = 0; i < count; i++)
        digits[i] = lg_spread_digits(numbers[i]);
}

void lg_spread_all_digits(const uint32_t *numbers, size_t count, uint64_t *digits) {
    spread_all(numbers, count, digits);
}

LG_VECTORISED(spread_magnitudes, (const int64_t *values, size_t count, uint64_t *restrict digits, bool *fits),
              (values, count, digits, fits)) {
    uint64_t n_long = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t magnitude = values[i] < 0 ? -(uint64_t)values[i] : (uint64_t)values[i];
        n_long += magnitude >= LG_WORD_DIGITS_LIMIT;
        digits[i] = lg_spread_digits((uint32_t)magnitude);
    }
    *fits = !n_long;
}

char *lg_print_decimals(const int64_t *values, size_t count, unsigned scale, char *out, LgView *texts) {
    enum { SLOT = 16 };
    uint64_t digits[LG_PRINT_RUN];
    bool fits = false;
    if (scale < LG_WORD_DIGITS)
        spread_magnitudes(values, count, digits, &fits);
    if (!fits)
        return NULL;
    for (size_t i = 0; i < count; i++, out += SLOT) {
        size_t n_signs = values[i] < 0;
        *out = '-';
        texts[i] = (LgView){out + 1 - n_signs, n_signs + lg_put_spread_decimal(digits[i], scale, out + 1)};
    }
    return out;
}

/* The digits YYYYMMDD of each. */
LG_VECTORISED(spread_dates, (const int64_t *days, size_t count, uint64_t *restrict digits, bool *fits),
              (days, count, digits, fits)) {
    uint64_t n_far = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t day = (uint64_t)days[i] + LG_DAYS_BEFORE_1970;
        n_far += day >= N_USUAL_DAYS;
        LgCivil date = lg_civil_from_march((uint32_t)day);
        digits[i] = lg_spread_digits((uint32_t)date.year * 10000 + date.month * 100 + date.day);
    }
    *fits = !n_far;
}

enum { DATE_LENGTH = sizeof "YYYY-MM-DD" - 1 };

static inline void put_date(uint64_t digits, char *out) {
    lg_put_spread_digits((digits & UINT32_MAX) | (digits >> 32 & UINT16_MAX) << 40, out);
    lg_put_spread_digits(digits >> 48, out + 8);
    out[4] = out[7] = '-';
}

/* `length` bytes were put after the first of `slot`. */
static inline LgView enclose(char *slot, size_t length, bool quoted) {
    slot[0] = slot[length + 1] = '"';
    return (LgView){slot + !quoted, length + 2 * (size_t)quoted};
}

char *lg_print_dates(const int64_t *days, size_t count, bool quoted, char *out, LgView *texts) {
    uint64_t digits[LG_PRINT_RUN];
    bool fits;
    spread_dates(days, count, digits, &fits);
    if (!fits)
        return NULL;
    for (size_t i = 0; i < count; i++, out += DATE_LENGTH + 2) {
        put_date(digits[i], out + 1);
        texts[i] = enclose(out, DATE_LENGTH, quoted);
    }
    return out;
}

/* The digits HH0MM0SS of each. */
LG_VECTORISED(spread_times, (const uint32_t *seconds, size_t count, uint64_t *restrict digits),
              (seconds, count, digits)) {
    for (size_t i = 0; i < count; i++)
        digits[i] = lg_spread_digits(seconds[i] / 3600 * 1000000 + seconds[i] / 60 % 60 * 1000 + seconds[i] % 60);
}

char *lg_print_timestamps(const int64_t *micros, size_t count, bool local, bool quoted, char *out, LgView *texts) {
    enum { SLOT = 32, SECONDS_A_DAY = 86400, TO_SECONDS = sizeof "YYYY-MM-DDTHH:MM:SS" - 1 };
    const uint64_t colons = (uint64_t)(':' - '0') << 16 | (uint64_t)(':' - '0') << 40;
    int64_t days[LG_PRINT_RUN];
    uint32_t seconds[LG_PRINT_RUN], fractions[LG_PRINT_RUN];
    for (size_t i = 0; i < count; i++) { /* What comes before the year 0 wraps round, to far after 9999. */
        uint64_t since = (uint64_t)micros[i] + LG_DAYS_BEFORE_1970 * G_TIME_SPAN_DAY, whole = since / G_USEC_PER_SEC;
        days[i] = (int64_t)(whole / SECONDS_A_DAY) - LG_DAYS_BEFORE_1970;
        seconds[i] = whole % SECONDS_A_DAY;
        fractions[i] = since % G_USEC_PER_SEC;
    }
    uint64_t dates[LG_PRINT_RUN], times[LG_PRINT_RUN], decimals[LG_PRINT_RUN];
    bool fits;
    spread_dates(days, count, dates, &fits);
    if (!fits)
        return NULL;
    spread_times(seconds, count, times);
    spread_all(fractions, count, decimals);
    for (size_t i = 0; i < count; i++, out += SLOT) {
        char *text = out + 1;
        put_date(dates[i], text);
        text[DATE_LENGTH] = 'T';
        lg_put_spread_digits(times[i] | colons, text + DATE_LENGTH + 1);
        lg_put_spread_digits(decimals[i] >> 8, text + TO_SECONDS);
        text[TO_SECONDS] = '.';
        size_t length = TO_SECONDS + 4 * (decimals[i] != 0) + 3 * (decimals[i] >> 40 != 0);
        text[length] = 'Z';
        texts[i] = enclose(out, length + !local, quoted);
    }
    return out;
}
