#include "mapping/formats/parquet/read_page.h"

#include <isa-l/crc.h>

#include "mapping/formats/decompress.h"

enum { BIT_PACKED = 4, CODEC_LZO = 3, CODEC_HADOOP_LZ4 = 5 };

LgPage lg_page_read_header(LgCursor *in) {
    enum { KIND = 1, EXPANDED, STORED, CRC, V1, DICTIONARY = 7, V2, IS_COMPRESSED = 7 };
    int64_t outer[V1] = {0}, inner[IS_COMPRESSED + 1] = {[IS_COMPRESSED] = true};
    bool has_crc = false;
    for (LgThriftField field = {in}; lg_thrift_next(&field);) {
        has_crc |= field.id == CRC;
        if (field.id < V1)
            outer[field.id] = lg_thrift_number(&field);
        else if (field.id <= V2 && lg_thrift_enter(&field))
            lg_thrift_numbers(in, inner, G_N_ELEMENTS(inner));
    }
    LgPage page = {outer[KIND],
                   inner[2],
                   (uint32_t)outer[STORED],
                   (uint32_t)outer[EXPANDED],
                   (uint32_t)inner[1],
                   has_crc,
                   true,
                   outer[CRC],
                   .definition_encoding = inner[3],
                   .repetition_encoding = inner[4]};
    if (page.kind == LG_PAGE_V2) {
        page.encoding = inner[4];
        page.definition_length = (uint32_t)inner[5];
        page.repetition_length = (uint32_t)inner[6];
        page.is_compressed = inner[IS_COMPRESSED];
    }
    return page;
}

/* Hadoop's framing: the expanded size of a frame, then blocks, each after its own size, until the frame is full. */
static bool expand_frames(LgCodec codec, LgCursor in, size_t length, LgBuffer *out) {
    while (in.left) {
        size_t end = out->length + lg_cursor_big(&in, 4);
        if (end > length)
            return false;
        while (out->length < end) {
            LgCursor block = lg_cursor_split(&in, lg_cursor_big(&in, 4));
            if (!block.left ||
                !lg_codec_expand(codec, (const char *)block.at, block.left, end - out->length, out, NULL))
                return false;
        }
    }
    return out->length == length;
}

static gboolean expand(int64_t number, LgCursor in, size_t length, LgBuffer *out, GError **error) {
    static const LgCodec codecs[] = {LG_CODEC_NONE,   LG_CODEC_SNAPPY, LG_CODEC_GZIP, LG_CODEC_LZO,
                                     LG_CODEC_BROTLI, LG_CODEC_LZ4,    LG_CODEC_ZSTD, LG_CODEC_LZ4};
    if ((uint64_t)number >= G_N_ELEMENTS(codecs))
        return lg_fail(error, LG_ERROR_DATA, "compression codec %" G_GINT64_FORMAT " is not known", number);
    if (length > LG_MAX_BLOCK_BYTES)
        return lg_fail(error, LG_ERROR_DATA, "a page expands to more than the limit of %zu MiB",
                       LG_MAX_BLOCK_BYTES >> 20);
    if ((number == CODEC_HADOOP_LZ4 || number == CODEC_LZO) && expand_frames(codecs[number], in, length, out))
        return TRUE;
    out->length = 0;
    return lg_codec_expand(codecs[number], (const char *)in.at, in.left, length, out, error) &&
           (out->length == length || lg_parquet_damaged(error, "a page expands to less than its header says"));
}

gboolean lg_page_expand(LgPage *page, int64_t codec, LgPool *pool, GError **error) {
    if (page->expanded)
        return TRUE;
    LgCursor in = lg_cursor_of_bytes(page->stored);
    if (page->has_crc && page->crc != (in.left ? crc32_gzip_refl(0, in.at, in.left) : 0))
        return lg_parquet_damaged(error, "a page does not match its checksum");
    size_t n_levels = page->repetition_length + page->definition_length;
    if (n_levels > in.left || n_levels > page->expanded_length)
        return lg_parquet_damaged(error, "a page's levels are longer than the page");
    lg_cursor_take(&in, n_levels);

    if (codec == LG_PARQUET_UNCOMPRESSED || !page->is_compressed || !in.left || n_levels == page->expanded_length) {
        page->expanded = g_bytes_new_from_bytes(page->stored, n_levels, in.left);
        return TRUE;
    }
    g_auto(LgBuffer) out = {.pool = pool};
    if (!expand(codec, in, page->expanded_length - n_levels, &out, error))
        return FALSE;
    page->expanded = lg_buffer_steal(&out);
    if (page->kind != LG_PAGE_V2)
        g_clear_pointer(&page->stored, g_bytes_unref);
    return TRUE;
}

static LgRuns v1_levels(LgCursor *in, uint32_t most, int64_t encoding, uint64_t count) {
    unsigned width = g_bit_storage(most);
    if (!most)
        return (LgRuns){0};
    if (encoding == BIT_PACKED)
        return lg_runs_bare(lg_cursor_split(in, (count * width + 7) / 8), width, true);
    return lg_runs(lg_cursor_split(in, lg_cursor_little(in, 4)), width);
}

LgPageParts lg_page_parts(const LgPage *page, const LgStoredLeaf *leaf) {
    LgPageParts parts = {.values = page->expanded ? lg_cursor_of_bytes(page->expanded) : (LgCursor){0}};
    if (page->kind == LG_PAGE_V1) {
        parts.repetitions = v1_levels(&parts.values, leaf->max_repetition, page->repetition_encoding, page->n_values);
        parts.definitions = v1_levels(&parts.values, leaf->max_definition, page->definition_encoding, page->n_values);
    } else {
        LgCursor in = lg_cursor_of_bytes(page->stored);
        parts.repetitions = lg_runs(lg_cursor_split(&in, page->repetition_length), g_bit_storage(leaf->max_repetition));
        parts.definitions = lg_runs(lg_cursor_split(&in, page->definition_length), g_bit_storage(leaf->max_definition));
    }
    return parts;
}

void lg_page_clear(LgPage *page) {
    g_clear_pointer(&page->stored, g_bytes_unref);
    g_clear_pointer(&page->expanded, g_bytes_unref);
}
