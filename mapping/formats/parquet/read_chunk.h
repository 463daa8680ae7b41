/* The pages of one column chunk, shared by the slices that its row group was cut into. Pages are found front to back,
 * as far as somebody has asked. Threads: any. */
#pragma once
#include "mapping/column/column.h"
#include "mapping/formats/parquet/read_footer.h"
#include "mapping/formats/parquet/read_page.h"
#include "mapping/formats/ranges.h"

typedef struct LgPages LgPages;

/* All of it outlives the LgPages. */
typedef struct {
    const LgInput *input;
    LgPool *pool;
    GCancellable *cancel;
    const LgStoredLeaf *leaf;
    const LgStoredChunk *chunk;
    uint64_t slice_rows; /* Slices begin at multiples of this. 0: there is only one. */
} LgPagesSource;

/* The pages in `bytes`, which it borrows. */
LgPages *lg_pages_in_memory(LgPagesSource source, const char *bytes, size_t length);

/* The pages in a range of the file, fetched `step` bytes at a time. */
LgPages *lg_pages_in_file(LgPagesSource source, uint64_t offset, uint64_t length, uint64_t step);
void lg_pages_free(LgPages *pages);

/* The data page in which a row of the group begins, and how many rows begin in it before that one. */
gboolean lg_pages_find(LgPages *pages, uint64_t row, size_t *index, uint64_t *n_before, GError **error);

/* An expanded data page, for the caller to clear. Past the last, one with no values. */
gboolean lg_pages_get(LgPages *pages, size_t index, LgPage *page, GError **error);

/* How far the decoding of a page has come. */
typedef struct {
    uint64_t left; /* Level entries. */
    LgPageParts parts;
    LgRuns indexes;
    LgCursor plain;
} LgPagePlace;

/* Notes a place in a page that slices share, so that the next need not skip there from the page's start. */
void lg_pages_mark(LgPages *pages, size_t index, const LgPagePlace *place);

/* Moves `place` on to the page's mark, if it has one with at least `least_left` entries to go. */
void lg_pages_resume(LgPages *pages, size_t index, uint64_t least_left, LgPagePlace *place);

/* Once a page has been got: the dictionary with one more entry, which is NULL. All zero if there is none. */
const LgColumn *lg_pages_dictionary(const LgPages *pages);

/* Frees what only rows before this one need. */
void lg_pages_release(LgPages *pages, uint64_t row);
