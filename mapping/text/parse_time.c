#include <string.h>

#include "mapping/text/parse.h"

static const uint8_t month_lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

int lg_days_in_month(int year, int month) {
    return month_lengths[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* Only a leap day takes the last test, so real dates in any order leave no branch to guess wrong. */
static inline bool is_valid(LgCivil date) {
    return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           (G_LIKELY(date.day <= month_lengths[date.month - 1]) || date.day <= lg_days_in_month(date.year, date.month));
}

bool lg_civil_is_valid(LgCivil date) {
    return is_valid(date);
}

/* For years from 1 on. */
static inline int64_t to_days(LgCivil date) {
    static const uint16_t since_march[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    uint32_t year = (uint32_t)date.year - (date.month <= 2), century = year / 100;
    return (int64_t)(year * 365 + year / 4 - century + century / 4 + since_march[date.month - 1]) + date.day - 1 -
           LG_DAYS_BEFORE_1970;
}

int64_t lg_civil_to_days(LgCivil date) {
    int64_t era = lg_floor_divide(date.year, 400) - 1;
    return era * LG_DAYS_PER_ERA + to_days((LgCivil){(int)(date.year - era * 400), date.month, date.day});
}

/* -1 unless both are digits. */
static inline int two_digits(const char *text) {
    unsigned tens = (unsigned char)(text[0] - '0'), ones = (unsigned char)(text[1] - '0');
    return tens < 10 && ones < 10 ? (int)(tens * 10 + ones) : -1;
}

bool lg_parse_date(const char *text, size_t length, int64_t *days) {
    if (length != 10)
        return false;
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word = GUINT64_FROM_LE(word) ^ UINT64_C(0x2d30302d30303030); /* "0000-00-": digits become 0 to 9, dashes 0. */
    if (((word + UINT64_C(0x7f76767f76767676)) | word) & UINT64_C(0x8080808080808080))
        return false;
    uint64_t pairs = word * 10 + (word >> 8);
    LgCivil date = {(uint8_t)pairs * 100 + (uint8_t)(pairs >> 16), (uint8_t)(pairs >> 40), two_digits(text + 8)};
    if (!is_valid(date))
        return false;
    *days = to_days(date);
    return true;
}

/* Where the time ends, or NULL if there is none. */
static const char *take_time(const char *at, const char *end, int64_t *micros) {
    if (end - at < 5 || at[2] != ':')
        return NULL;
    int hour = two_digits(at), minute = two_digits(at + 3), second = 0, fraction = 0;
    at += 5;
    if (end - at >= 3 && *at == ':') {
        second = two_digits(at + 1);
        at += 3;
        if (end - at >= 2 && (*at == '.' || *at == ',') && g_ascii_isdigit(at[1])) {
            int unit = 100000;
            for (at++; at < end && (unsigned char)(*at - '0') < 10; at++, unit /= 10) {
                if (unit == 0 && *at != '0')
                    return NULL;
                fraction += (*at - '0') * unit;
            }
        }
    }
    *micros = (hour * 3600 + minute * 60 + second) * LG_MICROS_PER_SECOND + fraction;
    return (unsigned)hour < 24 && (unsigned)minute < 60 && (unsigned)second < 60 ? at : NULL;
}

bool lg_parse_time(const char *text, size_t length, int64_t *micros) {
    return take_time(text, text + length, micros) == text + length;
}

static bool parse_offset(const char *at, const char *end, int64_t *micros) {
    at += *at == ' ';
    ptrdiff_t length = end - at;
    *micros = 0;
    if ((length == 1 && (*at | 0x20) == 'z') || (length == 3 && memcmp(at, "UTC", 3) == 0))
        return true;
    if ((length != 3 && length != 5 && (length != 6 || at[3] != ':')) || (*at != '+' && *at != '-'))
        return false;
    int hours = two_digits(at + 1), minutes = length == 3 ? 0 : two_digits(end - 2);
    *micros = (*at == '-' ? -60 : 60) * LG_MICROS_PER_SECOND * (hours * 60 + minutes);
    return (unsigned)hours < 24 && (unsigned)minutes < 60;
}

bool lg_parse_timestamp(const char *text, size_t length, int64_t *micros, bool *zoned) {
    const char *at = text + MIN(length, 10), *end = text + length;
    int64_t days, time = 0, offset = 0;
    if (!lg_parse_date(text, (size_t)(at - text), &days))
        return false;
    if (at < end)
        at = *at == ' ' || (*at | 0x20) == 't' ? take_time(at + 1, end, &time) : NULL;
    if (!at || (at < end && !parse_offset(at, end, &offset)))
        return false;
    *zoned = at < end;
    *micros = days * LG_MICROS_PER_DAY + time - offset;
    return true;
}
