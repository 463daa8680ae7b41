/* Text to values, exactly. Each call reads the whole of `length` bytes, with no spaces around them, and no more. */
#pragma once
#include "mapping/column/type.h"

#define LG_MICROS_PER_SECOND INT64_C(1000000)
#define LG_MICROS_PER_DAY (86400 * LG_MICROS_PER_SECOND)

/* 10^exponent, for 0 to 38. */
LgInt128 lg_power_of_ten(unsigned exponent);

/* An optional sign and digits. False also when it is out of range. */
bool lg_parse_int64(const char *text, size_t length, int64_t *out);

typedef enum {
    LG_PARSED_EXACT,
    LG_PARSED_ROUNDED,   /* It had more places than the scale; `out` is rounded, halves away from zero. */
    LG_PARSED_TOO_LARGE, /* It has more than `precision` digits at that scale. */
    LG_PARSED_NOTHING,   /* It is not a number. */
} LgParsed;

/* An optional sign, digits with an optional point, and an optional exponent, as the value times 10^scale. */
LgParsed lg_parse_decimal(const char *text, size_t length, unsigned precision, unsigned scale, LgInt128 *out);

/* The same spellings, or NaN, Inf or Infinity in any case, correctly rounded. False also when it is out of range. */
bool lg_parse_double(const char *text, size_t length, double *out);

/* true or false, in any case. */
bool lg_parse_boolean(const char *text, size_t length, bool *out);

/* YYYY-MM-DD, as days since 1970-01-01. */
bool lg_parse_date(const char *text, size_t length, int64_t *days);

/* HH:MM[:SS[.fraction]], as microseconds. False if the fraction has digits other than 0 past the sixth. */
bool lg_parse_time(const char *text, size_t length, int64_t *micros);

/* A date, then optionally T or a space and a time, then optionally Z, UTC or ±HH[[:]MM]. With a zone, `zoned` is set
 * and `micros` is UTC; without, it is the clock's reading as though that were UTC. */
bool lg_parse_timestamp(const char *text, size_t length, int64_t *micros, bool *zoned);

/* Rounds down, for a positive `b`. */
static inline int64_t lg_floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

/* A day of the proleptic Gregorian calendar. */
typedef struct {
    int year, month, day;
} LgCivil;

int lg_days_in_month(int year, int month);

/* Whether it is a real day of the years 1 to 9999. */
bool lg_civil_is_valid(LgCivil date);

/* For any year, and a month from 1 to 12. */
int64_t lg_civil_to_days(LgCivil date);

#define LG_DAYS_PER_ERA 146097     /* The calendar repeats every 400 years. */
#define LG_DAYS_BEFORE_1970 719468 /* From 0000-03-01: a year that starts in March ends with its leap day. */

/* `day` counts from 1 March of the year 0. */
static inline LgCivil lg_civil_from_march(uint32_t day) {
    /* Neri and Schneider's method: one product gives the year and its day, and another the month and its day. */
    uint32_t quarters = 4 * day + 3, century = quarters / LG_DAYS_PER_ERA;
    uint64_t years = UINT64_C(2939745) * (quarters % LG_DAYS_PER_ERA | 3);
    uint32_t months = 2141 * ((uint32_t)years / (4 * 2939745)) + 197913, month = months >> 16;
    uint32_t year = 100 * century + (uint32_t)(years >> 32) + (month > 12);
    return (LgCivil){(int)year, (int)(month > 12 ? month - 12 : month), (int)((months & 0xffff) / 2141 + 1)};
}

static inline LgCivil lg_civil_from_days(int64_t days) {
    int64_t era = lg_floor_divide(days + LG_DAYS_BEFORE_1970, LG_DAYS_PER_ERA);
    LgCivil date = lg_civil_from_march((uint32_t)(days + LG_DAYS_BEFORE_1970 - era * LG_DAYS_PER_ERA));
    date.year = (int)(era * 400 + date.year);
    return date;
}
