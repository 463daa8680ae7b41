/* Turns a batch's columns into the cells of a text file. A dictionary's entries are printed once, for all the batches
 * that share it. Threads: one at a time. */
#pragma once
#include "mapping/column/batch.h"

/* How a format spells values. */
typedef struct {
    /* Fills `cells` from rows `first` onwards of a column that is flat, or has `raw` if `takes_raw`, with memory from
     * `arena`. LG_ERROR_DATA for a value that the format cannot hold. */
    gboolean (*print)(const void *data, const LgColumn *column, size_t first, size_t count, LgArena *arena,
                      LgView *cells, GError **error);
    const void *data;
    LgView null;
    bool takes_raw;
} LgCellStyle;

typedef struct LgPrintedDictionary LgPrintedDictionary;

typedef struct {
    LgCellStyle style;
    LgArena arena; /* Of the cells. The caller resets it. */
    size_t n_columns;
    LgPrintedDictionary *dictionaries;
} LgCellPrinter;

void lg_cell_printer_init(LgCellPrinter *printer, LgCellStyle style, size_t n_columns, LgPool *pool);
void lg_cell_printer_clear(LgCellPrinter *printer);

/* Readies the batch's columns for lg_cell_printer_print(), unless it stops the context. Resets the arena. */
void lg_cell_printer_prepare(LgCellPrinter *printer, LgContext *context, LgBatch *batch);

/* As the style's `print`. */
gboolean lg_cell_printer_print(LgCellPrinter *printer, const LgBatch *batch, size_t column, size_t first, size_t count,
                               LgView *cells, GError **error);
