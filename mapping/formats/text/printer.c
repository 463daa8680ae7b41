#include "mapping/formats/text/printer.h"

#include "common/buffer.h"

/* Of all columns together. Past this they leave the cache, and looking up costs more than printing. */
enum { MOST_ENTRIES = 1 << 19 };

enum { COLUMNS_FOLLOWED = 16, COLUMNS_AHEAD = 3 };

struct LgPrintedDictionary {
    uint64_t id;
    uint64_t n_rows; /* Seen with this dictionary. */
    bool is_ready;
    uint32_t *starts; /* In `text`: of the entries, then of NULL, then the end. Views would crowd the cache. */
    LgBuffer text;
};

static void clear_dictionary(LgPrintedDictionary *dictionary) {
    g_free(dictionary->starts);
    lg_buffer_clear(&dictionary->text);
    *dictionary = (LgPrintedDictionary){0};
}

void lg_cell_printer_init(LgCellPrinter *printer, LgCellStyle style, size_t n_columns, LgPool *pool) {
    *printer = (LgCellPrinter){style, .n_columns = n_columns, .dictionaries = g_new0(LgPrintedDictionary, n_columns)};
    lg_arena_init(&printer->arena, pool);
}

void lg_cell_printer_clear(LgCellPrinter *printer) {
    for (size_t i = 0; i < printer->n_columns; i++)
        clear_dictionary(&printer->dictionaries[i]);
    g_free(printer->dictionaries);
    lg_arena_clear(&printer->arena);
}

static uint32_t add_cell(LgBuffer *text, LgView cell) {
    lg_copy_padded(lg_buffer_extend(text, cell.length), cell.data, cell.length);
    return text->length;
}

/* Fails on an entry that cannot be written, which is no error unless a row has it. */
static bool print_entries(LgCellPrinter *printer, LgPrintedDictionary *dictionary, const LgColumn *column) {
    const LgColumn entries = {column->type, LG_FLAT, column->values};
    uint32_t *start = dictionary->starts = g_new0(uint32_t, column->n_entries + 2);
    dictionary->text.pool = printer->arena.pool;
    for (size_t first = 0; first < column->n_entries; first += LG_BATCH_ROWS) {
        size_t count = MIN(column->n_entries - first, LG_BATCH_ROWS);
        lg_arena_reset(&printer->arena);
        LgView *cells = lg_arena_new(&printer->arena, LgView, count);
        if (!printer->style.print(printer->style.data, &entries, first, count, &printer->arena, cells, NULL))
            return false;
        for (size_t i = 0; i < count; i++)
            *++start = add_cell(&dictionary->text, cells[i]);
    }
    *++start = add_cell(&dictionary->text, printer->style.null);
    return dictionary->text.length <= UINT32_MAX;
}

static bool prepare_dictionary(LgCellPrinter *printer, LgPrintedDictionary *dictionary, const LgColumn *column,
                               size_t n_rows) {
    if (column->form != LG_DICTIONARY || !column->dictionary_id || column->raw || lg_type_is_nested(column->type) ||
        column->n_entries > MOST_ENTRIES / printer->n_columns)
        return false;
    if (dictionary->id != column->dictionary_id) {
        clear_dictionary(dictionary);
        dictionary->id = column->dictionary_id;
    }
    /* Not before as many rows have passed as there are entries, so at worst the work is doubled. */
    dictionary->n_rows += n_rows;
    if (!dictionary->starts && dictionary->n_rows >= column->n_entries)
        dictionary->is_ready = print_entries(printer, dictionary, column);
    return dictionary->is_ready;
}

void lg_cell_printer_prepare(LgCellPrinter *printer, LgContext *context, LgBatch *batch) {
    for (size_t i = 0; i < printer->n_columns; i++)
        if (!(batch->columns[i].raw && printer->style.takes_raw) &&
            !prepare_dictionary(printer, &printer->dictionaries[i], &batch->columns[i], batch->n_rows))
            lg_batch_values(context, batch, i);
}

/* The processor follows only a few columns by itself. Unless this is inlined, GCC drops it for having no effect. */
G_ALWAYS_INLINE static inline void prefetch_rows(const LgColumn *column, size_t first, size_t count) {
    enum { CACHE_LINE = 64 };
    if (column->raw || (column->form != LG_FLAT && column->form != LG_DICTIONARY))
        return;
    size_t width = column->form == LG_FLAT ? lg_type_width(column->type) : sizeof *column->indexes;
    const char *rows = column->form == LG_FLAT ? column->values : (const void *)column->indexes;
    for (size_t at = first * width; rows && at < (first + count) * width; at += CACHE_LINE)
        __builtin_prefetch(rows + at);
}

gboolean lg_cell_printer_print(LgCellPrinter *printer, const LgBatch *batch, size_t column, size_t first, size_t count,
                               LgView *cells, GError **error) {
    if (column + COLUMNS_AHEAD < printer->n_columns && printer->n_columns > COLUMNS_FOLLOWED)
        prefetch_rows(&batch->columns[column + COLUMNS_AHEAD], first, count);
    const LgColumn *from = &batch->columns[column];
    if (from->form != LG_DICTIONARY || from->raw)
        return printer->style.print(printer->style.data, from, first, count, &printer->arena, cells, error);

    const uint32_t *indexes = from->indexes + first;
    const uint32_t *starts = printer->dictionaries[column].starts;
    const char *text = printer->dictionaries[column].text.data;
    const uint64_t *valid = from->valid;
    const size_t null = from->n_entries;
    for (size_t i = 0; i < count; i++) {
        size_t is_valid = !valid || lg_bits_get(valid, indexes[i]); /* Scattered NULLs would mispredict a branch. */
        const uint32_t *start = starts + (null + ((indexes[i] - null) & -is_valid));
        cells[i] = (LgView){text + start[0], start[1] - start[0]};
        __builtin_prefetch(text + start[0]);
    }
    return TRUE;
}
