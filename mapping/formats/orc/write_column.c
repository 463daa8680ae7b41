#include "mapping/formats/orc/write_column.h"

#include "mapping/formats/dictionary.h"
#include "mapping/formats/orc/write_runs.h"
#include "mapping/text/parse.h"

enum { STEP = LG_BATCH_ROWS, DICTIONARY_TRIAL = 8192, MOST_DECIMAL_BYTES = 19 };

/* A column's entries from one batch. */
typedef struct {
    LgColumn column;
    size_t count;
    const void *values; /* Without the NULLs. */
    size_t n_values;
    LgEntries entries;       /* If the column came with a dictionary, */
    const uint32_t *indexes; /* and where each of `values` is in it. */
} Piece;

typedef struct {
    LgContext *context;
    LgCodec codec;
    size_t n_pieces;
    LgBuffer out, bits, picked, streams[LG_ORC_STREAM_KINDS];
    LgOrcWritten *column;
} Encoder;

static LgBuffer *stream(Encoder *encoder, LgOrcStreamKind kind) {
    encoder->column->kinds |= 1U << kind;
    return &encoder->streams[kind];
}

static inline size_t drop_nulls(const Piece *piece, size_t width, char *out) {
    size_t n = 0;
    for (size_t i = 0; i < piece->count; i++) {
        memcpy(out + n * width, (const char *)piece->column.values + i * width, width);
        n += lg_bits_get(piece->column.valid, i);
    }
    return n;
}

static void find_indexes(Encoder *encoder, Piece *piece) {
    const LgColumn *column = &piece->column;
    uint32_t *indexes = lg_arena_new(&encoder->context->arena, uint32_t, piece->count);
    for (size_t i = 0, n = 0; i < piece->count; i++) {
        indexes[n] = column->indexes[i];
        n += lg_column_is_valid(column, indexes[n]);
    }
    piece->entries = (LgEntries){column->values, column->n_entries, column->dictionary_id};
    piece->indexes = indexes;
}

static void find_values(Encoder *encoder, Piece *piece) {
    piece->indexes = NULL;
    if (piece->column.form == LG_DICTIONARY && piece->column.type.id == LG_TEXT)
        find_indexes(encoder, piece);
    lg_column_flatten(encoder->context, &piece->column, piece->count);
    piece->values = piece->column.values;
    piece->n_values = piece->count;
    if (piece->column.type.id == LG_NULL) {
        piece->n_values = 0;
    } else if (piece->column.valid) {
        size_t width = lg_type_width(piece->column.type);
        char *values = lg_arena_take(&encoder->context->arena, piece->count * width + 1);
        piece->n_values = width == 8 ? drop_nulls(piece, 8, values) : drop_nulls(piece, 16, values);
        piece->values = values;
    }
    encoder->column->statistics.count += piece->n_values;
    encoder->column->statistics.has_null |= piece->n_values < piece->count;
}

static void flush_bits(Encoder *encoder, LgOrcStreamKind kind) {
    lg_buffer_reserve(&encoder->bits, 1);
    lg_orc_write_bits(stream(encoder, kind), (uint8_t *)encoder->bits.data, encoder->bits.length);
    encoder->bits.length = 0;
}

static void write_present(Encoder *encoder, const Piece *pieces) {
    for (const Piece *piece = pieces; piece < pieces + encoder->n_pieces; piece++) {
        uint8_t *bits = lg_buffer_extend(&encoder->bits, piece->count);
        if (piece->n_values == piece->count || !piece->n_values)
            memset(bits, piece->n_values > 0, piece->count);
        else
            for (size_t i = 0; i < piece->count; i++)
                bits[i] = lg_bits_get(piece->column.valid, i);
    }
    flush_bits(encoder, LG_ORC_PRESENT);
}

static void write_views(Encoder *encoder, LgType type, LgOrcStreamKind kind, const LgView *views, size_t count) {
    lg_orc_statistics_add(&encoder->column->statistics, type, views, count);
    LgBuffer *bytes = stream(encoder, kind), *sizes = stream(encoder, LG_ORC_LENGTH);
    for (size_t n; count; views += n, count -= n) {
        int64_t lengths[STEP];
        size_t total = 0;
        n = MIN(count, STEP);
        for (size_t i = 0; i < n; i++)
            total += lengths[i] = views[i].length;
        char *at = lg_buffer_extend(bytes, total);
        for (size_t i = 0; i < n; i++)
            at = lg_copy_padded(at, views[i].data, views[i].length);
        lg_orc_write_integers(sizes, false, lengths, n);
    }
}

/* Writes each text's number, unless too many turn out to be distinct. */
static bool number_texts(Encoder *encoder, const Piece *pieces, LgDictionary *dictionary) {
    size_t seen = 0;
    for (const Piece *piece = pieces; piece < pieces + encoder->n_pieces; piece++) {
        for (size_t at = 0; at < piece->n_values; at += STEP) {
            uint16_t numbers[STEP];
            int64_t wide[STEP];
            size_t n = MIN(piece->n_values - at, STEP);
            if (dictionary->count + n > LG_DICTIONARY_MAX_ENTRIES ||
                (seen >= DICTIONARY_TRIAL && dictionary->count > seen / 10 * 9))
                return false;
            if (piece->indexes)
                lg_dictionary_add_indexed(dictionary, piece->entries, piece->indexes + at, n, numbers,
                                          &encoder->picked);
            else
                lg_dictionary_add(dictionary, (const LgView *)piece->values + at, n, numbers);
            for (size_t i = 0; i < n; i++)
                wide[i] = numbers[i];
            lg_orc_write_integers(stream(encoder, LG_ORC_DATA), false, wide, n);
            seen += n;
        }
    }
    return dictionary->count < seen / 2;
}

static bool write_with_dictionary(Encoder *encoder, LgType type, const Piece *pieces) {
    LgDictionary dictionary;
    lg_dictionary_init(&dictionary, type, &encoder->context->arena);
    bool pays = number_texts(encoder, pieces, &dictionary);
    if (pays) {
        write_views(encoder, type, LG_ORC_DICTIONARY_DATA, (const LgView *)dictionary.values.data, dictionary.count);
        encoder->column->encoding = LG_ORC_DICTIONARY_V2;
        encoder->column->dictionary_size = dictionary.count;
    } else {
        encoder->streams[LG_ORC_DATA].length = 0;
    }
    lg_dictionary_clear(&dictionary);
    return pays;
}

static int64_t encode_nanos(int64_t nanos) {
    if (!nanos || nanos % 100)
        return nanos * 8;
    int zeros = 1;
    for (nanos /= 100; zeros < 7 && nanos % 10 == 0; nanos /= 10)
        zeros++;
    return nanos * 8 + zeros;
}

static inline void split_timestamps(const int64_t *values, size_t count, int64_t per_second, int64_t *seconds,
                                    int64_t *coded) {
    for (size_t i = 0; i < count; i++) {
        int64_t second = values[i] / per_second,
                nanos = values[i] % per_second * (LG_ORC_NANOS_PER_SECOND / per_second);
        /* Readers take a second off a negative time with a millisecond or more. That cannot express the last second
         * before 1970, which keeps a negative fraction, as Arrow writes it. */
        if (nanos < 0 && (second < 0 || nanos + LG_ORC_NANOS_PER_SECOND <= 999999)) {
            nanos += LG_ORC_NANOS_PER_SECOND;
            second -= nanos <= 999999;
        }
        seconds[i] = second - LG_ORC_EPOCH;
        coded[i] = encode_nanos(nanos);
    }
}

static void write_timestamps(Encoder *encoder, LgType type, const int64_t *values, size_t count) {
    int64_t seconds[STEP], coded[STEP];
    if (type.nanos)
        split_timestamps(values, count, LG_ORC_NANOS_PER_SECOND, seconds, coded);
    else
        split_timestamps(values, count, LG_MICROS_PER_SECOND, seconds, coded);
    lg_orc_write_integers(stream(encoder, LG_ORC_DATA), true, seconds, count);
    lg_orc_write_integers(stream(encoder, LG_ORC_SECONDARY), false, coded, count);
}

static void write_decimals(Encoder *encoder, LgType type, const void *values, size_t count) {
    int64_t scales[STEP];
    LgBuffer *data = stream(encoder, LG_ORC_DATA);
    uint8_t *start = lg_buffer_reserve(data, count * MOST_DECIMAL_BYTES), *at = start;
    bool is_wide = lg_type_storage(type) == LG_STORAGE_INT128;
    for (size_t i = 0; i < count; i++) {
        LgInt128 value = is_wide ? ((const LgInt128 *)values)[i] : ((const int64_t *)values)[i];
        LgUint128 coded = (LgUint128)value << 1 ^ (LgUint128)(value >> 127);
        for (; coded >= 0x80; coded >>= 7)
            *at++ = (uint8_t)coded | 0x80;
        *at++ = (uint8_t)coded;
        scales[i] = type.scale;
    }
    data->length += at - start;
    lg_orc_write_integers(stream(encoder, LG_ORC_SECONDARY), true, scales, count);
}

static void write_small(Encoder *encoder, LgType type, const int64_t *values, size_t count) {
    uint8_t bytes[STEP];
    for (size_t i = 0; i < count; i++)
        bytes[i] = values[i];
    if (type.id == LG_BOOLEAN)
        lg_buffer_append(&encoder->bits, bytes, count);
    else
        lg_orc_write_bytes(stream(encoder, LG_ORC_DATA), bytes, count);
}

static void write_floats(LgBuffer *data, const double *values, size_t count) {
    float *out = lg_buffer_extend(data, count * sizeof *out);
    for (size_t i = 0; i < count; i++)
        out[i] = (float)values[i];
}

static void write_lengths(Encoder *encoder, const LgSpan *spans, size_t count) {
    int64_t lengths[STEP];
    for (size_t i = 0; i < count; i++)
        lengths[i] = spans[i].count;
    lg_orc_write_integers(stream(encoder, LG_ORC_LENGTH), false, lengths, count);
}

/* At most STEP values. With none, it still lists the streams, which readers demand. */
static void write_values(Encoder *encoder, LgType type, const void *values, size_t count) {
    if (lg_type_is_nested(type)) {
        write_lengths(encoder, values, count);
        return;
    }
    if (type.id == LG_NULL || lg_type_storage(type) == LG_STORAGE_VIEW) {
        write_views(encoder, type, LG_ORC_DATA, values, count);
        return;
    }
    lg_orc_statistics_add(&encoder->column->statistics, type, values, count);
    if (type.id == LG_BOOLEAN || type.id == LG_INT8)
        write_small(encoder, type, values, count);
    else if (type.id == LG_FLOAT)
        write_floats(stream(encoder, LG_ORC_DATA), values, count);
    else if (type.id == LG_DOUBLE)
        lg_buffer_append(stream(encoder, LG_ORC_DATA), values, count * sizeof(double));
    else if (type.id == LG_DECIMAL)
        write_decimals(encoder, type, values, count);
    else if (type.id == LG_TIMESTAMP)
        write_timestamps(encoder, type, values, count);
    else
        lg_orc_write_integers(stream(encoder, LG_ORC_DATA), true, values, count);
}

static void write_direct(Encoder *encoder, LgType type, const Piece *pieces) {
    bool has_integers = type.id != LG_BOOLEAN && type.id != LG_INT8 && lg_type_storage(type) != LG_STORAGE_DOUBLE;
    encoder->column->encoding = has_integers ? LG_ORC_DIRECT_V2 : LG_ORC_DIRECT;
    for (const Piece *piece = pieces; piece < pieces + encoder->n_pieces; piece++) {
        size_t at = 0;
        do {
            const char *values = at ? (const char *)piece->values + at * lg_type_width(type) : piece->values;
            write_values(encoder, type, values, MIN(piece->n_values - at, STEP));
            at += STEP;
        } while (at < piece->n_values);
    }
    if (type.id == LG_BOOLEAN)
        flush_bits(encoder, LG_ORC_DATA);
}

static void write_column(Encoder *encoder, Piece *pieces) {
    LgType type = pieces[0].column.type;
    for (size_t i = 0; i < encoder->n_pieces; i++)
        find_values(encoder, &pieces[i]);
    if (encoder->column->statistics.has_null)
        write_present(encoder, pieces);
    if (type.id != LG_STRUCT && (type.id != LG_TEXT || !write_with_dictionary(encoder, type, pieces)))
        write_direct(encoder, type, pieces);
    for (size_t kind = 0; kind < LG_ORC_STREAM_KINDS; kind++) {
        encoder->column->lengths[kind] = lg_orc_write_chunks(&encoder->out, encoder->codec, &encoder->streams[kind]);
        encoder->streams[kind].length = 0;
    }
    encoder->column++;

    for (size_t member = 0; type.members && member < type.members->count; member++) {
        Piece *members = lg_arena_new(&encoder->context->arena, Piece, encoder->n_pieces);
        for (size_t i = 0; i < encoder->n_pieces; i++)
            members[i].column =
                lg_column_member(encoder->context, &pieces[i].column, pieces[i].count, member, &members[i].count);
        write_column(encoder, members);
    }
}

GBytes *lg_orc_write_field(const LgGather *rows, size_t field, LgCodec codec, LgContext *scratch,
                           LgOrcWritten *columns) {
    LgBuffer empty = {.pool = scratch->arena.pool};
    Encoder encoder = {scratch, codec, lg_gather_n_batches(rows), empty, empty, empty, .column = columns};
    for (size_t kind = 0; kind < LG_ORC_STREAM_KINDS; kind++)
        encoder.streams[kind] = empty;
    Piece *pieces = lg_arena_new(&scratch->arena, Piece, encoder.n_pieces);
    for (size_t i = 0; i < encoder.n_pieces; i++) {
        LgBatch batch = lg_gather_batch(rows, i, field, 1, &scratch->arena);
        pieces[i] = (Piece){batch.columns[0], batch.n_rows};
    }
    write_column(&encoder, pieces);
    for (size_t kind = 0; kind < LG_ORC_STREAM_KINDS; kind++)
        lg_buffer_clear(&encoder.streams[kind]);
    lg_buffer_clear(&encoder.bits);
    lg_buffer_clear(&encoder.picked);
    return lg_buffer_steal(&encoder.out);
}
