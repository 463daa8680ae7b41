#include "mapping/formats/csv/write_dictionary.h"

#include "mapping/formats/csv/write_cells.h"

/* Of all columns together. Past this they leave the cache, and looking up costs more than printing. */
enum { MOST_ENTRIES = 1 << 19 };

/* Fails on an entry that cannot be written, which is no error unless a row has it. */
static bool prepare_entries(LgCsvDictionary *dictionary, const LgCsvLayout *layout, const LgColumn *column,
                            LgArena *arena) {
    const LgColumn entries = {column->type, LG_FLAT, column->values};
    LgView *cells = dictionary->cells = g_new(LgView, column->n_entries);
    dictionary->text.pool = arena->pool;
    for (size_t first = 0; first < column->n_entries; first += LG_BATCH_ROWS) {
        size_t count = MIN(column->n_entries - first, LG_BATCH_ROWS);
        lg_arena_reset(arena);
        if (!lg_csv_column_cells(layout, &entries, first, count, arena, cells + first, NULL))
            return false;
        for (size_t i = first; i < first + count; i++)
            lg_copy_padded(lg_buffer_extend(&dictionary->text, cells[i].length), cells[i].data, cells[i].length);
    }
    const char *at = dictionary->text.data;
    for (size_t i = 0; i < column->n_entries; at += cells[i++].length)
        cells[i].data = at;
    return true;
}

bool lg_csv_dictionary_prepare(LgCsvDictionary *dictionary, const LgCsvLayout *layout, const LgColumn *column,
                               size_t n_rows, LgArena *arena) {
    if (column->form != LG_DICTIONARY || !column->dictionary_id || column->raw ||
        column->n_entries > MOST_ENTRIES / layout->schema->count)
        return false;
    if (dictionary->id != column->dictionary_id) {
        lg_csv_dictionary_clear(dictionary);
        dictionary->id = column->dictionary_id;
    }
    /* Not before as many rows have passed as there are entries, so at worst the work is doubled. */
    dictionary->n_rows += n_rows;
    if (!dictionary->cells && dictionary->n_rows >= column->n_entries)
        dictionary->is_ready = prepare_entries(dictionary, layout, column, arena);
    return dictionary->is_ready;
}

void lg_csv_dictionary_cells(const LgCsvDictionary *dictionary, const LgCsvLayout *layout, const LgColumn *column,
                             size_t first, size_t count, LgView *cells) {
    const uint32_t *indexes = column->indexes + first;
    const LgView *entries = dictionary->cells;
    const uint64_t *valid = column->valid;
    for (size_t i = 0; i < count; i++)
        cells[i] = *(!valid || lg_bits_get(valid, indexes[i]) ? &entries[indexes[i]] : &layout->null_value);
}

void lg_csv_dictionary_clear(LgCsvDictionary *dictionary) {
    g_free(dictionary->cells);
    lg_buffer_clear(&dictionary->text);
    *dictionary = (LgCsvDictionary){0};
}
