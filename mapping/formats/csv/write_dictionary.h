/* The cells of a dictionary's entries, prepared once for all the batches that share it. One for each column. */
#pragma once
#include "common/buffer.h"
#include "mapping/formats/csv/write_layout.h"

/* Begin with all zero. */
typedef struct {
    uint64_t id;
    uint64_t n_rows; /* Seen with this dictionary. */
    bool is_ready;
    LgView *cells;
    LgBuffer text;
} LgCsvDictionary;

/* Whether lg_csv_dictionary_cells() can serve this batch's column, of any form. Resets `arena`. */
bool lg_csv_dictionary_prepare(LgCsvDictionary *dictionary, const LgCsvLayout *layout, const LgColumn *column,
                               size_t n_rows, LgArena *arena);

/* As lg_csv_column_cells(). */
void lg_csv_dictionary_cells(const LgCsvDictionary *dictionary, const LgCsvLayout *layout, const LgColumn *column,
                             size_t first, size_t count, LgView *cells);

void lg_csv_dictionary_clear(LgCsvDictionary *dictionary);
