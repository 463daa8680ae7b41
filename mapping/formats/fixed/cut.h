/* Finding the records and cells of fixed-width text. */
#pragma once
#include "mapping/formats/csv/scan.h"
#include "mapping/formats/fetch.h"

/* Turns an index of lines into one of cells, keeping as many lines as `most_cells` allows. Each gets a cell for every
 * width, and one more for what follows them. */
void lg_fixed_index(const LgWidths *widths, size_t most_cells, LgCsvIndex *index, LgArena *arena);

/* Whether the start of a file holds several records and no line end between them. */
bool lg_fixed_is_unbroken(const LgWidths *widths, const char *text, size_t length);

/* Gives such records their line ends, in a new buffer. `position` carries over how many characters of a record have
 * passed; it starts at -1 before a byte order mark. */
void lg_fixed_break(const LgWidths *widths, LgChunk *chunk, size_t headroom, int64_t *position, LgPool *pool);
