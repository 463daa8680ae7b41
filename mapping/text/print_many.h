/* Printing runs of values, just as print.h would. One value is a long chain of steps that each wait for the last; taken
 * a step at a time for many values, the steps overlap or are vectorised.
 * Each function takes up to LG_PRINT_RUN values, needs LG_PRINT_MAX bytes for each at `out`, fills `texts` and gives
 * the end of what it used. Or it gives NULL, if some value is too unusual for it. */
#pragma once
#include "mapping/text/print.h"

enum { LG_PRINT_RUN = 64 };

char *lg_print_doubles(const double *values, size_t count, char *out, LgView *texts);
char *lg_print_decimals(const int64_t *values, size_t count, unsigned scale, char *out, LgView *texts);

/* These can put double quotes around each. */
char *lg_print_dates(const int64_t *days, size_t count, bool quoted, char *out, LgView *texts);
char *lg_print_timestamps(const int64_t *micros, size_t count, bool local, bool quoted, char *out, LgView *texts);

/* lg_spread_digits() of each. */
void lg_spread_all_digits(const uint32_t *numbers, size_t count, uint64_t *digits);
