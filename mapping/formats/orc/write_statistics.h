/* What is known of one column's values, in a stripe or a file. */
#pragma once
#include "mapping/column/type.h"
#include "mapping/formats/orc/format.h"

/* Begin with {0}. */
typedef struct {
    uint64_t count; /* These two are the caller's to set. */
    bool has_null;

    bool has_bounds;
    LgInt128 min, max;
    double min_real, max_real;
    double sum; /* Of reals, where NaN tells readers not to trust the bounds; or the count of true. */
    GBytes *min_text, *max_text;
} LgOrcStatistics;

void lg_orc_statistics_clear(LgOrcStatistics *statistics);

/* `values` are held as a column holds them, with no NULLs. */
void lg_orc_statistics_add(LgOrcStatistics *statistics, LgType type, const void *values, size_t count);
void lg_orc_statistics_merge(LgOrcStatistics *statistics, const LgOrcStatistics *other);

/* Appends a packed Statistics message. */
void lg_orc_statistics_pack(const LgOrcStatistics *statistics, LgType type, LgBuffer *out);
