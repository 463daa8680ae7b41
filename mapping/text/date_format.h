/* Date formats such as DD-MON-YYYY HH24:MI, compiled once and then used by any thread. A moment is microseconds since
 * 1970-01-01 00:00 on the clock that the text shows: zones are the caller's business. */
#pragma once
#include "common/error.h"

typedef struct LgDateFormat LgDateFormat;

typedef enum { LG_DATE_FORMAT_READ, LG_DATE_FORMAT_WRITE } LgDateFormatUse;

/* LG_ERROR_USAGE for an unknown token or, when reading, for one that is repeated or fixes no date (Q, W). */
LgDateFormat *lg_date_format_new(const char *text, LgDateFormatUse use, GError **error);
void lg_date_format_free(LgDateFormat *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDateFormat, lg_date_format_free)

bool lg_date_format_has_date(const LgDateFormat *format);
bool lg_date_format_has_time(const LgDateFormat *format);

/* False unless all of the text, blanks at its ends aside, spells a real moment of the years 1 to 9999 in whole
 * microseconds. Any punctuation stands for any other. What the format leaves out is as in 1970-01-01 00:00. */
bool lg_date_format_parse(const LgDateFormat *format, const char *text, size_t length, int64_t *moment);

/* The room that lg_date_format_print() needs. */
size_t lg_date_format_room(const LgDateFormat *format);

/* `nanos` are those past the microsecond. Gives the end of what it wrote. */
char *lg_date_format_print(const LgDateFormat *format, int64_t moment, int nanos, char *out);

typedef enum {
    LG_UNIT_NONE,
    LG_UNIT_YEAR,
    LG_UNIT_QUARTER,
    LG_UNIT_MONTH,
    LG_UNIT_DAY,
    LG_UNIT_HOUR,
    LG_UNIT_MINUTE,
    LG_UNIT_SECOND,
    LG_UNIT_MILLISECOND,
    LG_UNIT_MICROSECOND,
    LG_UNIT_NANOSECOND,
} LgDateUnit;

/* The unit that one token stands for in date arithmetic, or LG_UNIT_NONE. */
LgDateUnit lg_date_unit(const char *token);
