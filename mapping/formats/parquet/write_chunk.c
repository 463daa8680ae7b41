#include "mapping/formats/parquet/write_chunk.h"

#include "mapping/formats/parquet/dictionary.h"
#include "mapping/formats/parquet/write_values.h"

enum {
    PAGE_ROWS = 16384, /* A page ends at this many rows or bytes, so that it is compressed while still in the cache. */
    PAGE_BYTES = 256 << 10,
    TRIAL_TEXT_BYTES = 1 << 20, /* A dictionary is on trial for the first page, or until it holds this much text. */
    MAX_TEXT_BYTES = 8 << 20,
    PAGES_BETWEEN_TRIES = 7, /* After a page that hardly shrinks, this many are not compressed. */
};

typedef enum { ON_TRIAL, DICTIONARY, PLAIN, BOOLEANS } Mode;

typedef struct {
    size_t n_values, n_entries;
} Tally;

struct LgChunkEncoder {
    const LgParquetLeaf *leaf;
    LgCodec codec;
    LgChunkScratch *scratch;

    LgParquetChunk chunk;
    Mode mode;
    LgDictionary dictionary;
    Tally halfway; /* Through the trial. */
    LgBuffer pages;
    size_t last_size; /* Of the chunk before, as a guess at this one's. */
    unsigned pages_to_store;

    /* The open page. */
    size_t n_rows, n_values;
    LgBuffer levels;  /* A uint16_t for each row, once there has been a NULL. */
    LgBuffer numbers; /* A uint16_t for each value: its number in the dictionary, or the boolean. */
    LgBuffer plain;
};

static void begin_chunk(LgChunkEncoder *encoder) {
    encoder->chunk = (LgParquetChunk){0};
    encoder->mode = encoder->leaf->physical == LG_PARQUET_BOOLEAN ? BOOLEANS : ON_TRIAL;
    encoder->halfway = (Tally){0};
    encoder->pages_to_store = 0;
}

LgChunkEncoder *lg_chunk_encoder_new(const LgParquetLeaf *leaf, LgCodec codec, LgChunkScratch *scratch) {
    LgChunkEncoder *encoder = g_new0(LgChunkEncoder, 1);
    encoder->leaf = leaf;
    encoder->codec = codec;
    encoder->scratch = scratch;
    encoder->pages = encoder->levels = encoder->numbers = encoder->plain = (LgBuffer){.pool = scratch->texts.pool};
    lg_dictionary_init(&encoder->dictionary, leaf->type, &scratch->texts);
    begin_chunk(encoder);
    return encoder;
}

static void release_memory(LgChunkEncoder *encoder) {
    lg_dictionary_clear(&encoder->dictionary);
    lg_buffer_clear(&encoder->pages);
    lg_buffer_clear(&encoder->levels);
    lg_buffer_clear(&encoder->numbers);
    lg_buffer_clear(&encoder->plain);
}

void lg_chunk_encoder_free(LgChunkEncoder *encoder) {
    release_memory(encoder);
    g_clear_pointer(&encoder->chunk.dictionary_page, g_bytes_unref);
    g_free(encoder);
}

static void compress_page(LgChunkEncoder *encoder) {
    LgBuffer *page = &encoder->scratch->page, *compressed = &encoder->scratch->compressed;
    compressed->length = 0;
    if (encoder->pages_to_store) {
        encoder->pages_to_store--;
        lg_codec_store(encoder->codec, page->data, page->length, compressed);
        return;
    }
    lg_codec_compress(encoder->codec, page->data, page->length, compressed);
    if (page->length > 1024 && compressed->length > page->length - page->length / 20)
        encoder->pages_to_store = PAGES_BETWEEN_TRIES;
}

/* Moves the scratch page to `out`, compressed and after its header. */
static void put_page(LgChunkEncoder *encoder, LgParquetPageType type, size_t count, LgParquetEncoding encoding,
                     LgBuffer *out) {
    LgBuffer *page = &encoder->scratch->page, *compressed = &encoder->scratch->compressed;
    compress_page(encoder);

    size_t start = out->length;
    LgThrift header = {out};
    lg_thrift_i32(&header, 1, type);
    lg_thrift_i32(&header, 2, (int32_t)page->length);
    lg_thrift_i32(&header, 3, (int32_t)compressed->length);
    LgThrift details = lg_thrift_struct(&header, type == LG_PARQUET_DATA_PAGE ? 5 : 7);
    lg_thrift_i32(&details, 1, (int32_t)count);
    lg_thrift_i32(&details, 2, encoding);
    if (type == LG_PARQUET_DATA_PAGE) {
        lg_thrift_i32(&details, 3, LG_PARQUET_RLE);
        lg_thrift_i32(&details, 4, LG_PARQUET_RLE);
    }
    lg_thrift_end(&details);
    lg_thrift_end(&header);

    encoder->chunk.uncompressed_size += out->length - start + page->length;
    lg_buffer_append(out, compressed->data, compressed->length);
    page->length = 0;
}

static void put_levels(LgChunkEncoder *encoder, LgBuffer *page) {
    uint32_t length;
    size_t start = page->length;
    lg_buffer_extend(page, sizeof length);
    if (encoder->levels.length)
        lg_parquet_put_hybrid((uint16_t *)encoder->levels.data, encoder->n_rows, 1, page);
    else
        lg_parquet_put_run(1, encoder->n_rows, 1, page);
    length = page->length - start - sizeof length;
    memcpy(page->data + start, &length, sizeof length);
}

static unsigned number_width(const LgDictionary *dictionary) {
    return g_bit_storage(MAX(dictionary->count, 2) - 1);
}

static void end_page(LgChunkEncoder *encoder) {
    if (!encoder->n_rows)
        return;
    LgBuffer *page = &encoder->scratch->page;
    uint16_t *numbers = (uint16_t *)encoder->numbers.data;
    put_levels(encoder, page);
    if (encoder->mode == DICTIONARY) {
        lg_buffer_append_byte(page, number_width(&encoder->dictionary));
        lg_parquet_put_hybrid(numbers, encoder->n_values, number_width(&encoder->dictionary), page);
    } else if (encoder->mode == BOOLEANS) {
        lg_parquet_put_packed(numbers, encoder->n_values, 1, page);
    } else {
        lg_buffer_append(page, encoder->plain.data, encoder->plain.length);
    }
    if (!encoder->pages.data)
        lg_buffer_reserve(&encoder->pages, encoder->last_size + encoder->last_size / 16);
    put_page(encoder, LG_PARQUET_DATA_PAGE, encoder->n_rows,
             encoder->mode == DICTIONARY ? LG_PARQUET_RLE_DICTIONARY : LG_PARQUET_PLAIN, &encoder->pages);

    encoder->chunk.n_values += encoder->n_rows;
    encoder->chunk.n_nulls += encoder->n_rows - encoder->n_values;
    encoder->n_rows = encoder->n_values = encoder->levels.length = encoder->numbers.length = encoder->plain.length = 0;
}

static void switch_to_plain(LgChunkEncoder *encoder) {
    /* The bounds of a dictionary's entries are those of the rows, and there are fewer to look at. */
    lg_bounds_add(&encoder->chunk.bounds, encoder->leaf, encoder->dictionary.values.data, encoder->dictionary.count);
    lg_dictionary_clear(&encoder->dictionary);
    encoder->mode = PLAIN;
    encoder->pages_to_store = 0;
}

/* Writes the dictionary's page. Any later pages of the chunk do without it. */
static void end_dictionary(LgChunkEncoder *encoder) {
    end_page(encoder);
    LgDictionary *dictionary = &encoder->dictionary;
    LgBuffer out = {.pool = encoder->pages.pool};
    lg_parquet_put_plain(encoder->leaf, dictionary->values.data, dictionary->count, &encoder->scratch->page);
    encoder->pages_to_store = 0;
    put_page(encoder, LG_PARQUET_DICTIONARY_PAGE, dictionary->count, LG_PARQUET_PLAIN, &out);
    encoder->chunk.dictionary_page = lg_buffer_steal(&out);
    switch_to_plain(encoder);
}

/* Copies entry `from` to entry `to`, in arrays of 8- or 16-byte values. */
static inline void copy_value(char *target, size_t to, const char *source, size_t from, size_t width) {
    if (width == 8)
        memcpy(target + 8 * to, source + 8 * from, 8);
    else
        memcpy(target + 16 * to, source + 16 * from, 16);
}

/* Spells out the open page, which is the only one to have used the dictionary. */
static void drop_dictionary(LgChunkEncoder *encoder) {
    size_t width = lg_type_width(encoder->leaf->type), count = encoder->n_values;
    const uint16_t *numbers = (const uint16_t *)encoder->numbers.data;
    const char *entries = encoder->dictionary.values.data;
    char *values = lg_buffer_reserve(&encoder->scratch->values, count * width);
    for (size_t i = 0; i < count; i++)
        copy_value(values, i, entries, numbers[i], width);
    lg_parquet_put_plain(encoder->leaf, values, count, &encoder->plain);
    switch_to_plain(encoder);
}

/* Whether the dictionary is likely to hold the rest of the chunk. Values drawn evenly from a full one repeat about one
 * time in nine during the trial, and by its second half new ones come an eighth more slowly. */
static bool dictionary_has_promise(const LgChunkEncoder *encoder) {
    Tally early = encoder->halfway, all = {encoder->n_values, encoder->dictionary.count};
    Tally late = {all.n_values - early.n_values, all.n_entries - early.n_entries};
    bool repeats = all.n_values - all.n_entries > all.n_values / 9;
    bool slows = 8 * late.n_entries * early.n_values <= 7 * early.n_entries * late.n_values;
    return repeats && (slows || all.n_entries < all.n_values / 4);
}

static void end_trial(LgChunkEncoder *encoder, bool keep) {
    if (keep)
        encoder->mode = DICTIONARY;
    else
        drop_dictionary(encoder);
}

static void review_trial(LgChunkEncoder *encoder) {
    size_t halves = MAX(2 * encoder->n_values / PAGE_ROWS, 2 * encoder->dictionary.text_bytes / TRIAL_TEXT_BYTES);
    if (halves >= 1 && !encoder->halfway.n_values)
        encoder->halfway = (Tally){encoder->n_values, encoder->dictionary.count};
    if (halves >= 2)
        end_trial(encoder, dictionary_has_promise(encoder));
}

/* Records the rows' definition levels, and gives their values without the NULLs. */
static const void *add_levels(LgChunkEncoder *encoder, const LgColumn *column, size_t n_rows, size_t *n_values) {
    *n_values = n_rows;
    if (!column->valid && !encoder->levels.length)
        return column->values;

    size_t n_behind = encoder->n_rows - encoder->levels.length / sizeof(uint16_t);
    uint16_t *levels = lg_buffer_extend(&encoder->levels, (n_behind + n_rows) * sizeof *levels);
    for (size_t row = 0; row < n_behind + (column->valid ? 0 : n_rows); row++)
        levels[row] = 1;
    if (!column->valid)
        return column->values;

    size_t width = lg_type_width(encoder->leaf->type), count = 0;
    char *dense = lg_buffer_reserve(&encoder->scratch->values, n_rows * width);
    const char *values = column->values;
    const uint64_t *valid = column->valid;
    for (size_t row = 0; row < n_rows; row++) {
        copy_value(dense, count, values, row, width);
        count += levels[n_behind + row] = lg_bits_get(valid, row);
    }
    *n_values = count;
    return dense;
}

static void add_values(LgChunkEncoder *encoder, const void *values, size_t count) {
    if (encoder->mode == PLAIN) {
        lg_bounds_add(&encoder->chunk.bounds, encoder->leaf, values, count);
        lg_parquet_put_plain(encoder->leaf, values, count, &encoder->plain);
        return;
    }
    uint16_t *numbers = lg_buffer_extend(&encoder->numbers, count * sizeof *numbers);
    if (encoder->mode != BOOLEANS) {
        lg_dictionary_add(&encoder->dictionary, values, count, numbers);
        return;
    }
    lg_bounds_add(&encoder->chunk.bounds, encoder->leaf, values, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = ((const int64_t *)values)[i];
}

void lg_chunk_encoder_add(LgChunkEncoder *encoder, const LgColumn *column, size_t n_rows) {
    size_t n_values;
    const void *values = add_levels(encoder, column, n_rows, &n_values);
    add_values(encoder, values, n_values);
    encoder->n_rows += n_rows;
    encoder->n_values += n_values;

    const LgDictionary *dictionary = &encoder->dictionary;
    if (encoder->mode == ON_TRIAL)
        review_trial(encoder);
    if (encoder->mode == DICTIONARY &&
        (dictionary->count + LG_BATCH_ROWS > LG_DICTIONARY_MAX_ENTRIES || dictionary->text_bytes >= MAX_TEXT_BYTES))
        end_dictionary(encoder);
    if (encoder->mode != ON_TRIAL && (encoder->n_rows >= PAGE_ROWS || encoder->plain.length >= PAGE_BYTES))
        end_page(encoder);
}

LgParquetChunk lg_chunk_encoder_finish(LgChunkEncoder *encoder) {
    if (encoder->mode == ON_TRIAL) /* With no more rows to come, it must have paid already. */
        end_trial(encoder, 3 * encoder->dictionary.count < 2 * encoder->n_values);
    if (encoder->mode == DICTIONARY)
        end_dictionary(encoder);
    end_page(encoder);

    LgParquetChunk chunk = encoder->chunk;
    encoder->last_size = encoder->pages.length;
    chunk.data_pages = lg_buffer_steal(&encoder->pages);
    release_memory(encoder);
    begin_chunk(encoder);
    return chunk;
}
