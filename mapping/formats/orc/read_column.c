/* Reads NULLs, text and nested values. Streams hold nothing for a NULL, so values are read packed and then spread. */
#include "mapping/formats/orc/read_stripe.h"
#include "mapping/text/utf8.h"

static const char too_large[] = "values take more than the limit of 256 MiB at once, or the file is damaged";

static bool spend(LgOrcDecoding *decoding, size_t size) {
    decoding->spent += size;
    if (decoding->spent > LG_ORC_MOST_BATCH_BYTES)
        decoding->problem = too_large;
    return !decoding->problem;
}

static void check_stream(LgOrcDecoding *decoding, const LgOrcStream *stream) {
    if (!stream->bytes.failed)
        return;
    decoding->error = decoding->error ? decoding->error : stream->error;
    decoding->problem = decoding->stripe->chunking.room < 0 ? "the stripe expands past the limit of 512 MiB at once"
                                                            : "the ORC file is damaged: a stream cannot be read";
}

const uint8_t *lg_orc_read_present(LgOrcDecoding *decoding, LgOrcStream *stream, size_t count, const uint8_t *given,
                                   size_t *n_values) {
    size_t n_given = given ? 0 : count;
    for (size_t i = 0; given && i < count; i++)
        n_given += given[i];
    *n_values = n_given;
    if (!stream)
        return given;

    uint8_t *present = lg_arena_take(decoding->scratch, count);
    lg_orc_read_bits(stream, present, n_given);
    check_stream(decoding, stream);
    size_t total = 0;
    for (size_t i = 0; i < n_given; i++)
        total += present[i];
    for (size_t i = count; given && i--;)
        present[i] = given[i] ? present[--n_given] : 0;
    *n_values = total;
    return total == count ? NULL : present;
}

static inline void spread(void *values, size_t width, const void *null, const uint8_t *present, size_t count,
                          size_t n_values) {
    char *at = values;
    for (size_t i = count; i-- > 0 && n_values <= i;) {
        n_values -= present[i];
        memmove(at + i * width, present[i] ? at + n_values * width : null, width);
    }
}

static void add_nulls(LgContext *context, LgColumn *column, const uint8_t *present, size_t count, size_t n_values) {
    static const LgInt128 zero;
    if (lg_type_width(column->type) == 8)
        spread(column->values, 8, &zero, present, count, n_values);
    else
        spread(column->values, 16, column->type.id == LG_DECIMAL ? (const void *)&zero : &lg_view_empty, present, count,
               n_values);
    size_t size = lg_bits_words(MAX(count, LG_BATCH_ROWS)) * sizeof(uint64_t);
    uint8_t *bits = memset(lg_arena_take(&context->arena, size), 0xff, size);
    for (size_t i = 0; i < count; i += 8) {
        uint64_t eight;
        memcpy(&eight, present + i, sizeof eight);
        bits[i / 8] = (eight & 0x0101010101010101U) * 0x0102040810204080U >> 56;
    }
    column->valid = (uint64_t *)bits;
}

static const int64_t *read_lengths(LgOrcDecoding *decoding, LgOrcColumn *column, size_t count, size_t *total) {
    int64_t *lengths = lg_arena_new(decoding->scratch, int64_t, count);
    lg_orc_read_integers(&column->streams[LG_ORC_LENGTH], false, lengths, count);
    uint64_t sum = 0, any = 0;
    for (size_t i = 0; i < count; i++) {
        sum += lengths[i];
        any |= lengths[i];
    }
    *total = sum;
    return spend(decoding, any > UINT32_MAX ? UINT32_MAX : sum) ? lengths : NULL;
}

static void read_views(LgOrcDecoding *decoding, uint32_t id, LgOrcStreamKind kind, LgView *views, size_t count) {
    LgOrcColumn *column = decoding->stripe->columns[id];
    size_t total;
    const int64_t *lengths = read_lengths(decoding, column, count, &total);
    const char *text =
        lengths ? (char *)lg_cursor_take(lg_orc_stream_fill(&column->streams[kind], total), total) : NULL;
    if (!text)
        return;
    if (decoding->copies_text && kind == LG_ORC_DATA)
        text = memcpy(lg_arena_take(&decoding->context->arena, total), text, total);
    bool splits_character = false;
    for (size_t i = 0, at = 0; i < count; at += lengths[i++]) {
        views[i] = (LgView){text + at, lengths[i]};
        splits_character |= lengths[i] && (text[at] & 0xc0) == 0x80;
    }
    if (decoding->file->columns[id].type.id == LG_TEXT && (splits_character || lg_utf8_find_invalid(text, total)))
        decoding->problem = "text is not valid UTF-8";
}

static void load_dictionary(LgOrcDecoding *decoding, uint32_t id) {
    LgOrcColumn *column = decoding->stripe->columns[id];
    size_t size = column->dictionary_size, spent = decoding->spent;
    decoding->spent = 0;
    decoding->stripe->chunking.room -= (int64_t)(size * (sizeof(LgView) + sizeof(int64_t)));
    if (!spend(decoding, decoding->stripe->chunking.room < 0 ? UINT32_MAX : size * sizeof(LgView)))
        return;
    LgView *views = lg_pool_take(decoding->file->pool, (size + 1) * sizeof *views);
    size_t valid_size = lg_bits_words(MAX(size + 1, LG_BATCH_ROWS)) * sizeof(uint64_t);
    column->dictionary = (LgColumn){decoding->file->columns[id].type,
                                    LG_DICTIONARY,
                                    views,
                                    memset(g_malloc(valid_size), 0xff, valid_size),
                                    .dictionary_id = lg_dictionary_id_new(),
                                    .n_entries = size + 1};
    read_views(decoding, id, LG_ORC_DICTIONARY_DATA, views, size);
    views[size] = lg_view_empty;
    lg_bits_unset(column->dictionary.valid, size);
    decoding->spent = spent;
}

static LgColumn read_indexes(LgOrcDecoding *decoding, uint32_t id, const uint8_t *present, size_t count,
                             size_t n_values) {
    LgOrcColumn *column = decoding->stripe->columns[id];
    if (!column->dictionary.values)
        load_dictionary(decoding, id);
    int64_t *numbers = lg_arena_new(decoding->scratch, int64_t, n_values);
    uint32_t *indexes = lg_arena_new(&decoding->context->arena, uint32_t, count), size = column->dictionary_size;
    lg_orc_read_integers(&column->streams[LG_ORC_DATA], false, numbers, n_values);
    bool is_outside = false;
    for (size_t i = 0; i < n_values; i++) {
        is_outside |= (uint64_t)numbers[i] >= size;
        indexes[i] = numbers[i];
    }
    if (is_outside)
        decoding->problem = "the ORC file is damaged: a value is not in its dictionary";

    LgColumn out = column->dictionary;
    out.indexes = indexes;
    if (present)
        spread(indexes, sizeof size, &size, present, count, n_values);
    else
        out.valid = NULL;
    return out;
}

/* Sets the spans of `count` nested values, and gives how many entries each member has. */
static size_t read_spans(LgOrcDecoding *decoding, uint32_t id, LgSpan *spans, size_t count) {
    if (decoding->file->columns[id].type.id == LG_STRUCT) {
        for (size_t i = 0; i < count; i++)
            spans[i] = (LgSpan){i, 1};
        return count;
    }
    size_t total;
    const int64_t *lengths = read_lengths(decoding, decoding->stripe->columns[id], count, &total);
    for (size_t i = 0, at = 0; lengths && i < count; at += lengths[i++])
        spans[i] = (LgSpan){at, lengths[i]};
    return total;
}

static const uint8_t *read_tags(LgOrcDecoding *decoding, uint32_t id, size_t count) {
    uint8_t *tags = lg_arena_take(decoding->scratch, count);
    lg_orc_read_bytes(&decoding->stripe->columns[id]->streams[LG_ORC_DATA], tags, count);
    for (size_t i = 0; i < count; i++)
        if (tags[i] >= decoding->file->footer->types[id]->n_children)
            decoding->problem = "the ORC file is damaged: a union has no such branch";
    return tags;
}

static void read_members(LgOrcDecoding *decoding, uint32_t id, LgColumn *column, size_t count) {
    LgArena *arena = &decoding->context->arena;
    const LgOrc__Type *type = decoding->file->footer->types[id];
    size_t n_entries = read_spans(decoding, id, column->values, count);
    const uint8_t *tags = type->kind == LG_ORC_UNION ? read_tags(decoding, id, count) : NULL;
    uint8_t *chosen = tags ? lg_arena_take(decoding->scratch, count) : NULL;
    LgColumn *children = lg_arena_new(arena, LgColumn, type->n_children);
    column->children = children;
    for (size_t member = 0; member < type->n_children && !decoding->problem; member++) {
        for (size_t i = 0; tags && i < count; i++)
            chosen[i] = tags[i] == member;
        children[member] = lg_orc_read_column(decoding, type->children[member], n_entries, chosen);
        if (!decoding->problem)
            lg_column_flatten(decoding->context, &children[member], n_entries);
    }
}

static LgColumn read_flat(LgOrcDecoding *decoding, uint32_t id, const uint8_t *present, size_t count, size_t n_values) {
    LgColumn column = lg_column_new(decoding->context, decoding->file->columns[id].type, count);
    if (lg_type_is_nested(column.type))
        read_members(decoding, id, &column, n_values);
    else if (lg_type_storage(column.type) == LG_STORAGE_VIEW)
        read_views(decoding, id, LG_ORC_DATA, column.values, n_values);
    else
        lg_orc_read_values(decoding, id, column.values, n_values);
    if (present)
        add_nulls(decoding->context, &column, present, count, n_values);
    return column;
}

LgColumn lg_orc_read_column(LgOrcDecoding *decoding, uint32_t id, size_t count, const uint8_t *given) {
    LgType type = decoding->file->columns[id].type;
    if (!spend(decoding, count * lg_type_width(type)))
        return (LgColumn){type};
    size_t n_values;
    LgOrcColumn *stored = decoding->stripe->columns[id];
    LgOrcStream *nulls = stored->places[LG_ORC_PRESENT].length ? &stored->streams[LG_ORC_PRESENT] : NULL;
    const uint8_t *present = lg_orc_read_present(decoding, nulls, count, given, &n_values);
    bool has_dictionary = stored->has_dictionary && lg_type_storage(type) == LG_STORAGE_VIEW;
    LgColumn column = (has_dictionary ? read_indexes : read_flat)(decoding, id, present, count, n_values);
    for (size_t i = 0; i < LG_ORC_STREAM_KINDS; i++)
        check_stream(decoding, &stored->streams[i]);
    return column;
}
