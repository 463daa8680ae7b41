/* One page: its header, its checksum, its compression, and where its levels and values lie. */
#pragma once
#include "common/pool.h"
#include "mapping/formats/parquet/read_runs.h"
#include "mapping/formats/parquet/read_schema.h"

typedef enum { LG_PAGE_V1, LG_PAGE_INDEX, LG_PAGE_DICTIONARY, LG_PAGE_V2 } LgPageKind;

typedef struct {
    int64_t kind, encoding;
    uint64_t stored_length, expanded_length;
    uint64_t n_values; /* NULLs and empty lists too. */
    bool has_crc, is_compressed;
    uint32_t crc;
    int64_t repetition_encoding, definition_encoding; /* v1 */
    uint64_t repetition_length, definition_length;    /* v2 */
    uint64_t n_rows;                                  /* That begin in it, once counted: some v2 headers are wrong. */
    GBytes *stored, *expanded;                        /* `expanded` is all of the body but v2's levels. */
} LgPage;

typedef struct {
    LgRuns repetitions, definitions;
    LgCursor values;
} LgPageParts;

/* Leaves the bodies NULL. Fails `in` if the header is not all there. */
LgPage lg_page_read_header(LgCursor *in);

/* Checks `stored` and sets `expanded`, unless that has been done. Lets go of `stored` if no more is needed of it. */
gboolean lg_page_expand(LgPage *page, int64_t codec, LgPool *pool, GError **error);

/* Of a data page, which must be expanded but for v2's levels. Damage shows when the parts are read. */
LgPageParts lg_page_parts(const LgPage *page, const LgStoredLeaf *leaf);

void lg_page_clear(LgPage *page);

static inline bool lg_page_has_indexes(const LgPage *page) {
    return page->encoding == LG_PARQUET_PLAIN_DICTIONARY || page->encoding == LG_PARQUET_RLE_DICTIONARY;
}

static inline LgCursor lg_cursor_of_bytes(GBytes *bytes) {
    gsize length = 0;
    const void *data = g_bytes_get_data(bytes, &length);
    return length ? lg_cursor(data, length) : (LgCursor){.failed = true};
}
