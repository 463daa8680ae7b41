#include "mapping/formats/orc/read_stripe.h"

#include "mapping/formats/decompress.h"

/* A longer stream of a local file is never held whole. */
enum { MOST_HELD_WHOLE = 256 << 10 };

void lg_orc_stripe_init(LgOrcStripe *stripe, const LgOrcFile *file, size_t index) {
    const LgOrc__Stripe *place = file->footer->stripes[index];
    *stripe = (LgOrcStripe){file, place, g_new0(LgOrcColumn *, file->footer->n_types), .chunking = file->chunking};
    stripe->chunking.room = (int64_t)(LG_MAX_BLOCK_BYTES + 4 * place->data_length);
    LgRange footer = {place->offset + place->index_length + place->data_length, place->footer_length};
    stripe->footer = lg_ranges_start(file->input, &footer, 1, file->pool, file->cancel);
}

static gboolean add_columns(LgOrcStripe *stripe, const LgOrc__StripeFooter *footer, const bool *needed,
                            GError **error) {
    for (size_t id = 0; id < stripe->file->footer->n_types; id++) {
        if (!needed[id])
            continue;
        if (id >= footer->n_encodings || footer->encodings[id]->kind > LG_ORC_DICTIONARY_V2)
            return lg_orc_damaged(error, "a column has no known encoding");
        unsigned kind = footer->encodings[id]->kind;
        LgOrcColumn *column = stripe->columns[id] = g_new0(LgOrcColumn, 1);
        column->has_dictionary = kind == LG_ORC_DICTIONARY || kind == LG_ORC_DICTIONARY_V2;
        column->dictionary_size = footer->encodings[id]->dictionary_size;
        column->is_v2 = kind >= LG_ORC_DIRECT_V2;
    }
    return TRUE;
}

gboolean lg_orc_stripe_fetch(LgOrcStripe *stripe, const bool *needed, GError **error) {
    const LgOrcFile *file = stripe->file;
    const LgOrc__Stripe *place = stripe->place;
    if (!lg_ranges_wait(stripe->footer, error))
        return FALSE;
    g_auto(LgOrcMessages) messages = {0};
    const LgOrc__StripeFooter *footer =
        lg_orc_file_unpack(file, &messages, &lg_orc__stripe_footer__descriptor, lg_ranges_data(stripe->footer, 0),
                           place->footer_length, error);
    if (!footer || !add_columns(stripe, footer, needed, error))
        return FALSE;
    stripe->zone_name = g_strdup(footer->zone);

    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(LgRange));
    uint64_t at = place->offset, end = at + place->index_length + place->data_length;
    for (size_t i = 0; i < footer->n_streams; at += footer->streams[i++]->length) {
        const LgOrc__Stream *stream = footer->streams[i];
        if (stream->length > end - at || stream->column >= file->footer->n_types)
            return lg_orc_damaged(error, "a stream lies outside its stripe");
        LgOrcColumn *column = stripe->columns[stream->column];
        if (!column || stream->kind >= LG_ORC_STREAM_KINDS || !stream->length)
            continue;
        column->places[stream->kind] = (LgRange){at, stream->length};
        column->ranges[stream->kind] = 0;
        if (stream->length > MOST_HELD_WHOLE && !lg_ranges_window(file->input, file->pool))
            continue;
        g_array_append_vals(ranges, &(LgRange){at, stream->length}, 1);
        column->ranges[stream->kind] = ranges->len;
    }
    stripe->data = lg_ranges_start(file->input, (LgRange *)ranges->data, ranges->len, file->pool, file->cancel);
    return TRUE;
}

void lg_orc_stripe_open_stream(LgOrcStripe *stripe, uint32_t id, LgOrcStreamKind kind, LgOrcStream *stream) {
    const LgOrcColumn *column = stripe->columns[id];
    if (column->ranges[kind])
        lg_orc_stream_init(stream, &stripe->chunking, lg_ranges_data(stripe->data, column->ranges[kind] - 1),
                           column->places[kind].length);
    else
        lg_orc_stream_init_in_file(stream, &stripe->chunking, column->places[kind]);
    stream->is_v2 = column->is_v2;
}

gboolean lg_orc_stripe_open(LgOrcStripe *stripe, GError **error) {
    if (!lg_ranges_wait(stripe->data, error))
        return FALSE;
    for (size_t id = 0; id < stripe->file->footer->n_types; id++) {
        LgOrcColumn *column = stripe->columns[id];
        for (size_t i = 0; column && i < LG_ORC_STREAM_KINDS; i++)
            lg_orc_stripe_open_stream(stripe, id, i, &column->streams[i]);
    }
    return TRUE;
}

void lg_orc_stripe_clear(LgOrcStripe *stripe) {
    for (size_t id = 0; id < stripe->file->footer->n_types; id++) {
        LgOrcColumn *column = stripe->columns[id];
        if (!column)
            continue;
        for (size_t i = 0; i < LG_ORC_STREAM_KINDS; i++)
            lg_orc_stream_clear(&column->streams[i]);
        lg_pool_give(column->dictionary.values);
        g_free(column->dictionary.valid);
        g_free(column);
    }
    g_free(stripe->columns);
    g_free(stripe->zone_name);
    g_clear_pointer(&stripe->footer, lg_ranges_free);
    g_clear_pointer(&stripe->data, lg_ranges_free);
}
