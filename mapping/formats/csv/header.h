/* Telling a row of names or units from a row of data, by how it compares with the rows below. */
#pragma once
#include "mapping/formats/csv/trial.h"

/* A cell without its quotes and spaces. Empty if the record has no such cell, or it stands for NULL. */
LgView lg_csv_content(const LgCsvSettings *settings, const LgCsvTrial *trial, size_t record, size_t column);

typedef struct {
    size_t n_values;   /* Its cells that are numbers or dates. */
    size_t n_alike;    /* Those of them that are spelt like one below. */
    size_t n_words;    /* Its words that stand above nothing but numbers or dates. */
    size_t n_signs;    /* Its other cells that do so, such as $ or a dash. */
    bool words_differ; /* Those are not all one word, as N/A would be; or one is in brackets. */
} LgCsvLikeness;

LgCsvLikeness lg_csv_compare_with_rows(const LgCsvSettings *settings, const LgCsvTrial *trial, size_t record);

/* Whether a record is nothing but dashes or the like, as under the names of a report. */
bool lg_csv_is_rule(const LgCsvTrial *trial, size_t record);

/* Moves the header of a fixed-width file down past titles. If the widths have names, there is one only where a line
 * spells them: FALSE if none does. */
bool lg_fixed_find_header(const LgCsvSettings *settings, LgCsvTrial *trial);
