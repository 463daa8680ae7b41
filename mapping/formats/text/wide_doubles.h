/* Doubles from their cells, eight at a time with AVX-512. It takes only what it is sure of, and leaves every decision
 * to plain_number.h and likeness.h. */
#pragma once
#include "mapping/formats/text/cells.h"

/* Reads up to 64 cells, and gives a bit for each whose value it has stored. */
typedef uint64_t LgWideDoubles(const LgFieldReading *reading, const LgView *cells, size_t count, double *values);

/* NULL if the processor lacks the instructions. */
LgWideDoubles *lg_wide_doubles(void);
