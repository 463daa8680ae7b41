/* What a field's cells say about its type. It does not depend on the order in which they are seen. */
#pragma once
#include "mapping/column/batch.h"
#include "mapping/formats/text/cells.h"

/* The ways to read a field. */
enum {
    LG_WAY_POINT = 1 << 0,
    LG_WAY_COMMA = 1 << 1,
    LG_WAY_BOOLEAN = 1 << 2,
    LG_WAY_TIME = 1 << 3,
    LG_WAY_ISO = 1 << 4, /* Shifted left by the date's spelling. */
    LG_WAYS_NUMBER = LG_WAY_POINT | LG_WAY_COMMA,
    LG_WAYS_DATE = ((1 << LG_N_DATE_SPELLINGS) - 1) * LG_WAY_ISO,
    LG_WAY_DAY_FIRST = LG_WAY_ISO << LG_DATES_DAY_FIRST,
    LG_WAY_MONTH_FIRST = LG_WAY_ISO << LG_DATES_MONTH_FIRST,
};

/* What some number has. */
enum {
    LG_SEEN_DIGITS = 1 << 0,
    LG_SEEN_COMMA_GROUPS = 1 << 1,
    LG_SEEN_OTHER_GROUPS = 1 << 2,
    LG_SEEN_FLOATING = 1 << 3,
    LG_SEEN_BARE_EXPONENT = 1 << 4,
    LG_SEEN_PAST_INT64 = 1 << 5,
    LG_SEEN_PAST_DOUBLE = 1 << 6,
};

typedef struct {
    unsigned seen, n_whole, n_places; /* The most digits. */
    unsigned likeness;                /* See likeness.h. */
} LgNumberEvidence;

typedef struct {
    unsigned ways;               /* Those that suit every cell. None: it is text. */
    uint32_t shortest, longest;  /* Of the cells that are not blank. `longest` is 0 until there is one. */
    LgNumberEvidence numbers[2]; /* With a decimal point, and with a comma. */
    bool has_blank;              /* Empty text or spaces, as against NULL. */
    bool has_time, has_skipped_time, has_slashes;
    LgOrigin doubt_origin; /* Of the first cell that two ways read differently, or 0. */
    char doubt[40];
} LgEvidence;

/* Nothing seen yet. A declared field is open only to the ways of spelling its type. */
LgEvidence lg_evidence_new(const LgFieldReading *reading, bool infers_types);

void lg_evidence_add(LgEvidence *evidence, const LgFieldReading *reading, const LgView *cells, const LgOrigin *origins,
                     size_t n_rows);
void lg_evidence_merge(LgEvidence *evidence, const LgEvidence *other);
