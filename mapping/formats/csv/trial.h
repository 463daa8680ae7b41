/* A file's first records as one dialect would have them, and what they suggest about its header. */
#pragma once
#include "mapping/formats/csv/settings.h"

#define LG_CSV_SAMPLE_RECORDS 200

typedef struct {
    size_t width, n_filled;
    size_t used; /* Up to its last cell that is not blank. */
} LgCsvShape;

typedef struct {
    LgCsvDialect dialect;
    LgCsvIndex index;
    size_t n_records;
    LgCsvShape shapes[LG_CSV_SAMPLE_RECORDS];
    size_t width;  /* The usual one. */
    size_t header; /* The first record of the table; `n_records` if all are blank. */
    size_t n_fitting;
    bool unsure; /* A table follows some titles, but its first record does not look like names. */
} LgCsvTrial;

/* Works out what `dialect` and the settings leave open. */
void lg_csv_trial_choose(const LgCsvSettings *settings, LgCsvDialect dialect, const char *text, size_t length,
                         LgArena *arena, LgCsvTrial *best);

/* The commonest width above 1 of the records from `first` on, the earliest if several are; else 1. */
size_t lg_csv_trial_usual_width(const LgCsvTrial *trial, size_t first);

static inline LgView lg_csv_trial_cell(const LgCsvTrial *trial, size_t record, size_t cell) {
    return lg_csv_cell(&trial->index, trial->index.records[record] + cell);
}

/* Whether a cell has a letter, as numbers and most dates do not. */
bool lg_csv_is_wordy(LgView cell);
