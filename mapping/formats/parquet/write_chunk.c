#include "mapping/formats/parquet/write_chunk.h"

#include "mapping/formats/dictionary.h"
#include "mapping/formats/parquet/write_values.h"

enum {
    PAGE_SLOTS = 16384, /* A page ends at this many slots or bytes, so that it is compressed while in the cache. */
    PAGE_BYTES = 256 << 10,
    TRIAL_TEXT_BYTES = 1 << 20, /* A dictionary is on trial for the first page, or until it holds this much text. */
    TELLING_REPEATS = 24,       /* Numbers are first judged once a dictionary that pays would have shown this many. */
    LONGEST_HEADER = 40,
    MAX_TEXT_BYTES = 8 << 20,
    PAGES_BETWEEN_TRIES = 7, /* After a page that shrinks little, up to this many are not compressed. */
    TRIFLING_PERCENT = 5,    /* To save less of a page than this is never worth the time. */
    MODEST_PERCENT = 25,     /* Nor less than this, while the row group has grown by no more than the next. */
    SPARE_PERCENT = 6,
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
    Tally halfway;       /* Through the trial. */
    size_t most_entries; /* More distinct values than this, and a dictionary would not pay. */
    bool passed_early;
    unsigned pages_to_store;
    size_t percent_saved; /* Of the last page that was compressed. */

    /* The open page. */
    size_t n_slots, n_values;
    LgBuffer repetition; /* A uint16_t for each slot, inside a list or a map. */
    LgBuffer definition; /* A uint16_t for each slot, as far as the last one that may not be a value. */
    LgBuffer numbers;    /* A uint16_t for each value: its number in the dictionary, or the boolean. */
    LgBuffer plain;
};

static void begin_chunk(LgChunkEncoder *encoder) {
    encoder->chunk = (LgParquetChunk){0};
    encoder->mode = encoder->leaf->physical == LG_PARQUET_BOOLEAN ? BOOLEANS : ON_TRIAL;
    encoder->halfway = (Tally){0};
    encoder->most_entries = LG_DICTIONARY_MAX_ENTRIES;
    encoder->passed_early = false;
    encoder->pages_to_store = 0;
}

LgChunkEncoder *lg_chunk_encoder_new(const LgParquetLeaf *leaf, LgCodec codec, LgChunkScratch *scratch) {
    LgChunkEncoder *encoder = g_new0(LgChunkEncoder, 1);
    encoder->leaf = leaf;
    encoder->codec = codec;
    encoder->scratch = scratch;
    encoder->repetition = encoder->definition = encoder->numbers = encoder->plain =
        (LgBuffer){.pool = scratch->texts.pool};
    lg_dictionary_init(&encoder->dictionary, leaf->type, &scratch->texts);
    begin_chunk(encoder);
    return encoder;
}

static void release_memory(LgChunkEncoder *encoder) {
    lg_dictionary_clear(&encoder->dictionary);
    lg_buffer_clear(&encoder->repetition);
    lg_buffer_clear(&encoder->definition);
    lg_buffer_clear(&encoder->numbers);
    lg_buffer_clear(&encoder->plain);
}

void lg_chunk_encoder_free(LgChunkEncoder *encoder) {
    release_memory(encoder);
    g_clear_pointer(&encoder->chunk.pages, g_ptr_array_unref);
    g_free(encoder);
}

void lg_chunk_encoder_expect(LgChunkEncoder *encoder, uint64_t n_values) {
    /* Drawn evenly from so many, two thirds of the values would be distinct. */
    encoder->most_entries = MIN(n_values + n_values / 7 + 1, LG_DICTIONARY_MAX_ENTRIES);
}

static bool may_store(LgChunkEncoder *encoder) {
    size_t loss = encoder->scratch->page.length * encoder->percent_saved / 100;
    if (!encoder->pages_to_store || (encoder->percent_saved >= TRIFLING_PERCENT && loss > encoder->scratch->spare))
        return false;
    encoder->scratch->spare -= MIN(loss, encoder->scratch->spare);
    encoder->pages_to_store--;
    return true;
}

static void compress_page(LgChunkEncoder *encoder) {
    LgBuffer *page = &encoder->scratch->page, *compressed = &encoder->scratch->compressed;
    compressed->length = 0;
    if (may_store(encoder)) {
        lg_codec_store(encoder->codec, page->data, page->length, compressed);
        return;
    }
    lg_codec_compress(encoder->codec, page->data, page->length, compressed);
    encoder->scratch->spare += compressed->length * SPARE_PERCENT / 100;
    encoder->percent_saved = 100 - MIN(100 * compressed->length / MAX(page->length, 1), 100);
    encoder->pages_to_store = page->length > 1024 && encoder->percent_saved < MODEST_PERCENT ? PAGES_BETWEEN_TRIES : 0;
}

static void put_header(LgPageHeader page, size_t stored_length, LgThrift header) {
    lg_thrift_i32(&header, 1, page.type);
    lg_thrift_i32(&header, 2, (int32_t)page.expanded_length);
    lg_thrift_i32(&header, 3, (int32_t)stored_length);
    LgThrift details = lg_thrift_struct(&header, page.type == LG_PARQUET_DATA_PAGE ? 5 : 7);
    lg_thrift_i32(&details, 1, (int32_t)page.count);
    lg_thrift_i32(&details, 2, page.encoding);
    if (page.type == LG_PARQUET_DATA_PAGE) {
        lg_thrift_i32(&details, 3, LG_PARQUET_RLE);
        lg_thrift_i32(&details, 4, LG_PARQUET_RLE);
    }
    lg_thrift_end(&details);
    lg_thrift_end(&header);
}

void lg_chunk_add_page(LgParquetChunk *chunk, LgPageHeader page, const void *body, size_t length, LgPool *pool) {
    LgBuffer out = {.pool = pool};
    lg_buffer_reserve(&out, LONGEST_HEADER + length);
    put_header(page, length, (LgThrift){&out});
    chunk->uncompressed_size += out.length + page.expanded_length;
    lg_buffer_append(&out, body, length);
    chunk->size += out.length;
    if (page.type == LG_PARQUET_DICTIONARY_PAGE)
        chunk->dictionary_size = out.length;
    if (!chunk->pages)
        chunk->pages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_insert(chunk->pages, page.type == LG_PARQUET_DICTIONARY_PAGE ? 0 : -1, lg_buffer_steal(&out));
}

/* Moves the scratch page to the chunk, compressed. */
static void put_page(LgChunkEncoder *encoder, LgParquetPageType type, size_t count, LgParquetEncoding encoding) {
    LgBuffer *page = &encoder->scratch->page, *compressed = &encoder->scratch->compressed;
    compress_page(encoder);
    lg_chunk_add_page(&encoder->chunk, (LgPageHeader){type, encoding, count, page->length}, compressed->data,
                      compressed->length, page->pool);
    page->length = 0;
}

/* Gives the slots that have no definition level yet that of a value. */
static void catch_up_definition(LgChunkEncoder *encoder) {
    size_t count = encoder->n_slots - encoder->definition.length / sizeof(uint16_t);
    uint16_t *levels = lg_buffer_extend(&encoder->definition, count * sizeof *levels);
    const uint16_t greatest = encoder->leaf->max_definition;
    for (size_t i = 0; i < count; i++)
        levels[i] = greatest;
}

/* With no `levels`, each is the greatest. */
static void put_levels(LgBuffer *levels, size_t count, unsigned greatest, LgBuffer *page) {
    uint32_t length;
    size_t start = page->length;
    lg_buffer_extend(page, sizeof length);
    if (levels->length)
        lg_parquet_put_hybrid((uint16_t *)levels->data, count, g_bit_storage(greatest), page);
    else
        lg_parquet_put_run(greatest, count, g_bit_storage(greatest), page);
    length = page->length - start - sizeof length;
    memcpy(page->data + start, &length, sizeof length);
    levels->length = 0;
}

static unsigned number_width(const LgDictionary *dictionary) {
    return g_bit_storage(MAX(dictionary->count, 2) - 1);
}

static void end_page(LgChunkEncoder *encoder) {
    if (!encoder->n_slots)
        return;
    LgBuffer *page = &encoder->scratch->page;
    lg_buffer_reserve(&encoder->numbers, 0); /* A page of NULLs has not touched it. */
    uint16_t *numbers = (uint16_t *)encoder->numbers.data;
    if (encoder->leaf->max_repetition)
        put_levels(&encoder->repetition, encoder->n_slots, encoder->leaf->max_repetition, page);
    if (encoder->definition.length)
        catch_up_definition(encoder);
    put_levels(&encoder->definition, encoder->n_slots, encoder->leaf->max_definition, page);
    if (encoder->mode == DICTIONARY) {
        lg_buffer_append_byte(page, number_width(&encoder->dictionary));
        lg_parquet_put_hybrid(numbers, encoder->n_values, number_width(&encoder->dictionary), page);
    } else if (encoder->mode == BOOLEANS) {
        lg_parquet_put_packed(numbers, encoder->n_values, 1, page);
    } else {
        lg_buffer_append(page, encoder->plain.data, encoder->plain.length);
    }
    put_page(encoder, LG_PARQUET_DATA_PAGE, encoder->n_slots,
             encoder->mode == DICTIONARY ? LG_PARQUET_RLE_DICTIONARY : LG_PARQUET_PLAIN);

    encoder->chunk.n_values += encoder->n_slots;
    encoder->chunk.n_nulls += encoder->n_slots - encoder->n_values;
    encoder->n_slots = encoder->n_values = encoder->numbers.length = encoder->plain.length = 0;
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
    lg_parquet_put_plain(encoder->leaf, dictionary->values.data, dictionary->count, &encoder->scratch->page);
    encoder->pages_to_store = 0;
    put_page(encoder, LG_PARQUET_DICTIONARY_PAGE, dictionary->count, LG_PARQUET_PLAIN);
    switch_to_plain(encoder);
}

/* Spells out the open page, which is the only one to have used the dictionary. */
static void drop_dictionary(LgChunkEncoder *encoder) {
    const uint16_t *numbers = (const uint16_t *)encoder->numbers.data;
    for (size_t first = 0; first < encoder->n_values; first += LG_BATCH_ROWS) {
        size_t count = MIN(LG_BATCH_ROWS, encoder->n_values - first);
        uint32_t indexes[LG_BATCH_ROWS];
        for (size_t i = 0; i < count; i++)
            indexes[i] = numbers[first + i];
        const void *values = lg_dictionary_pick(encoder->leaf->type, encoder->dictionary.values.data, indexes, count,
                                                &encoder->scratch->values);
        lg_parquet_put_plain(encoder->leaf, values, count, &encoder->plain);
    }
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

/* Whether numbers repeat less than they would if drawn from the largest dictionary that pays. Asked once for a chunk.
 * Text has more to gain, so it waits. */
static bool fails_early(LgChunkEncoder *encoder) {
    size_t n = encoder->n_values, expected_repeats = n * n / (2 * encoder->most_entries);
    if (encoder->passed_early || expected_repeats < TELLING_REPEATS || encoder->leaf->physical == LG_PARQUET_BYTE_ARRAY)
        return false;
    encoder->passed_early = n - encoder->dictionary.count >= MIN(expected_repeats * 3 / 4, n / 4);
    return !encoder->passed_early;
}

static void review_trial(LgChunkEncoder *encoder) {
    size_t halves = MAX(2 * encoder->n_values / PAGE_SLOTS, 2 * encoder->dictionary.text_bytes / TRIAL_TEXT_BYTES);
    if (halves >= 1 && !encoder->halfway.n_values)
        encoder->halfway = (Tally){encoder->n_values, encoder->dictionary.count};
    if (fails_early(encoder))
        drop_dictionary(encoder);
    else if (halves >= 2)
        end_trial(encoder, dictionary_has_promise(encoder));
}

static void add_levels(LgChunkEncoder *encoder, const LgLeafRows *rows) {
    if (rows->repetition)
        lg_buffer_append(&encoder->repetition, rows->repetition, rows->n_slots * sizeof *rows->repetition);
    if (rows->definition) {
        catch_up_definition(encoder);
        lg_buffer_append(&encoder->definition, rows->definition, rows->n_slots * sizeof *rows->definition);
    }
}

static void add_to_dictionary(LgChunkEncoder *encoder, const LgLeafRows *rows) {
    uint16_t *numbers = lg_buffer_extend(&encoder->numbers, rows->n_values * sizeof *numbers);
    LgEntries entries = {rows->values, rows->n_entries, rows->dictionary_id};
    if (rows->indexes)
        lg_dictionary_add_indexed(&encoder->dictionary, entries, rows->indexes, rows->n_values, numbers,
                                  &encoder->scratch->values);
    else
        lg_dictionary_add(&encoder->dictionary, rows->values, rows->n_values, numbers);
}

static void add_spelt_out(LgChunkEncoder *encoder, const LgLeafRows *rows) {
    const void *values = rows->values;
    size_t count = rows->n_values;
    if (rows->indexes)
        values = lg_dictionary_pick(encoder->leaf->type, values, rows->indexes, count, &encoder->scratch->values);
    lg_bounds_add(&encoder->chunk.bounds, encoder->leaf, values, count);
    if (encoder->mode == PLAIN) {
        lg_parquet_put_plain(encoder->leaf, values, count, &encoder->plain);
        return;
    }
    uint16_t *numbers = lg_buffer_extend(&encoder->numbers, count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = ((const int64_t *)values)[i];
}

static void add_rows(LgChunkEncoder *encoder, const LgLeafRows *rows) {
    const LgDictionary *dictionary = &encoder->dictionary;
    bool is_full =
        dictionary->count + rows->n_values > LG_DICTIONARY_MAX_ENTRIES || dictionary->text_bytes >= MAX_TEXT_BYTES;
    if (is_full && encoder->mode == ON_TRIAL)
        drop_dictionary(encoder);
    else if (is_full && encoder->mode == DICTIONARY)
        end_dictionary(encoder);

    add_levels(encoder, rows);
    if (rows->n_values)
        (encoder->mode == ON_TRIAL || encoder->mode == DICTIONARY ? add_to_dictionary : add_spelt_out)(encoder, rows);
    encoder->n_slots += rows->n_slots;
    encoder->n_values += rows->n_values;

    if (encoder->mode == ON_TRIAL)
        review_trial(encoder);
    if (encoder->mode != ON_TRIAL && (encoder->n_slots >= PAGE_SLOTS || encoder->plain.length >= PAGE_BYTES))
        end_page(encoder);
}

/* Takes about a batch's worth of slots off the front of a list's leaf. Pages thus begin where rows do. */
static LgLeafRows take_rows(const LgParquetLeaf *leaf, LgLeafRows *rows) {
    LgLeafRows front = {LG_BATCH_ROWS, 0, rows->repetition, rows->definition, rows->values};
    while (front.n_slots < rows->n_slots && rows->repetition[front.n_slots])
        front.n_slots++;
    for (size_t slot = 0; slot < front.n_slots; slot++)
        front.n_values += front.definition[slot] == leaf->max_definition;
    *rows = (LgLeafRows){rows->n_slots - front.n_slots, rows->n_values - front.n_values,
                         rows->repetition + front.n_slots, rows->definition + front.n_slots,
                         (const char *)rows->values + front.n_values * lg_type_width(leaf->type)};
    return front;
}

void lg_chunk_encoder_add(LgChunkEncoder *encoder, LgLeafRows rows) {
    while (rows.repetition && rows.n_slots > LG_BATCH_ROWS) {
        LgLeafRows front = take_rows(encoder->leaf, &rows);
        add_rows(encoder, &front);
    }
    if (rows.n_slots)
        add_rows(encoder, &rows);
}

LgParquetChunk lg_chunk_encoder_finish(LgChunkEncoder *encoder) {
    if (encoder->mode == ON_TRIAL) /* With no more rows to come, it must have paid already. */
        end_trial(encoder, 3 * encoder->dictionary.count < 2 * encoder->n_values);
    if (encoder->mode == DICTIONARY)
        end_dictionary(encoder);
    end_page(encoder);

    LgParquetChunk chunk = encoder->chunk;
    release_memory(encoder);
    begin_chunk(encoder);
    return chunk;
}
