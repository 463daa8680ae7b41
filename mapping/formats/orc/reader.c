/* Reads one ORC file. Each stripe that may hold a wanted row is a slice. */
#include <inttypes.h>

#include "common/units.h"
#include "mapping/formats/format.h"
#include "mapping/formats/orc/read_stripe.h"

/* Nothing says how large a row is, so batches start short and grow while they stay under this. */
#define BATCH_BYTES (32 * LG_MIB)
enum { FIRST_BATCH_ROWS = 8, BATCH_GROWTH = 16, MOST_STRIPES_AHEAD = 32 };

typedef struct {
    LgSlice base;
    LgOrcStripe stripe;
    uint64_t next_row, end_row;
    size_t batch_rows; /* 0 until it is open. */
} Slice;

typedef struct {
    GMutex lock;
    GHashTable *by_name;
} Zones;

typedef struct {
    LgReader base;
    LgOrcFile file;
    LgZone *usual_zone;
    Zones *zones;
    const LgOrc__List *statistics;

    bool *needed; /* By column id. */
    bool needs_zone;
    size_t next_stripe;
    uint64_t next_row, bytes_ahead;
    GQueue ahead;
} Reader;

static void free_slice(LgSlice *slice) {
    lg_orc_stripe_clear(&((Slice *)slice)->stripe);
    g_free(slice);
}

static void drop_ahead(Reader *reader) {
    while (reader->ahead.length)
        free_slice(g_queue_pop_head(&reader->ahead));
    reader->next_stripe = reader->next_row = reader->bytes_ahead = 0;
}

static gboolean name_file(const LgInput *input, GError **error) {
    if (error && lg_error_is(*error, LG_ERROR_DATA))
        g_prefix_error(error, "%s: ", input->path);
    return FALSE;
}

static gboolean settle_types(LgReader *self, GError **error) {
    return TRUE;
}

static gboolean start(LgReader *self, const LgNeed *needs, GError **error) {
    Reader *reader = (Reader *)self;
    LgOrcFile *file = &reader->file;
    drop_ahead(reader);
    reader->needs_zone = false;
    reader->needed[0] = true;
    for (size_t i = 0; i < self->schema->count; i++) {
        for (uint32_t id = file->fields[i]; id < file->columns[file->fields[i]].end; id++) {
            reader->needed[id] = needs[i] != LG_NEED_NOTHING;
            reader->needs_zone |= reader->needed[id] && file->footer->types[id]->kind == LG_ORC_TIMESTAMP;
        }
    }
    if (reader->statistics || !self->tests || !self->tests->len || !file->metadata.length)
        return TRUE;
    reader->statistics = lg_orc_file_fetch(file, &lg_orc__list__descriptor, file->metadata, error);
    return reader->statistics || name_file(file->input, error);
}

static bool is_wanted(const Reader *reader, size_t index) {
    const LgOrc__Footer *footer = reader->file.footer;
    uint64_t n_rows = footer->stripes[index]->rows;
    if (!n_rows || !reader->base.tests || !reader->statistics || reader->statistics->n_items != footer->n_stripes)
        return n_rows > 0;
    return lg_orc_stripe_may_pass(&reader->file, reader->statistics->items[index], n_rows, reader->base.tests);
}

static void queue_stripe(Reader *reader) {
    size_t index = reader->next_stripe++;
    const LgOrc__Stripe *place = reader->file.footer->stripes[index];
    reader->next_row += place->rows;
    if (!is_wanted(reader, index))
        return;
    Slice *slice = g_new0(Slice, 1);
    slice->base.n_bytes = place->index_length + place->data_length + place->footer_length;
    slice->next_row = reader->next_row - place->rows;
    slice->end_row = reader->next_row;
    lg_orc_stripe_init(&slice->stripe, &reader->file, index);
    reader->bytes_ahead += slice->base.n_bytes;
    g_queue_push_tail(&reader->ahead, slice);
}

static gboolean next_slice(LgReader *self, LgSlice **slice, GError **error) {
    Reader *reader = (Reader *)self;
    uint64_t window = lg_ranges_window(reader->file.input, reader->file.pool);
    while (reader->next_stripe < reader->file.footer->n_stripes && reader->ahead.length < MOST_STRIPES_AHEAD &&
           (!reader->ahead.length || reader->bytes_ahead < window))
        queue_stripe(reader);
    for (GList *link = reader->ahead.head; window && link; link = link->next) {
        LgOrcStripe *stripe = &((Slice *)link->data)->stripe;
        if (!stripe->data && !lg_orc_stripe_fetch(stripe, reader->needed, error))
            return name_file(reader->file.input, error);
    }
    *slice = g_queue_pop_head(&reader->ahead);
    reader->bytes_ahead -= *slice ? (*slice)->n_bytes : 0;
    return TRUE;
}

static gboolean find_zone(const Reader *reader, LgOrcStripe *stripe, GError **error) {
    const char *name = stripe->zone_name;
    if (!name || !*name) {
        stripe->zone = reader->usual_zone;
        return TRUE;
    }
    if (g_str_equal(name, "GMT") || g_str_equal(name, "UTC"))
        return TRUE;
    if (g_regex_match_simple("^(GMT|UTC)?[+-][01]\\d:[0-5]\\d$", name, G_REGEX_DOLLAR_ENDONLY, 0)) {
        const char *sign = strpbrk(name, "+-"); /* Java's name for a fixed offset. */
        int64_t minutes = g_ascii_strtoll(sign + 1, NULL, 10) * 60 + g_ascii_strtoll(sign + 4, NULL, 10);
        stripe->shift = minutes * (*sign == '-' ? -60 : 60);
        return TRUE;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->zones->lock);
    stripe->zone = g_hash_table_lookup(reader->zones->by_name, name);
    if (stripe->zone)
        return TRUE;
    stripe->zone = g_str_is_ascii(name) ? lg_zone_new(name, NULL) : NULL;
    if (!stripe->zone) {
        g_autofree char *shown = g_strescape(name, NULL);
        return lg_fail(error, LG_ERROR_DATA,
                       "its timestamps were written in the time zone \"%.80s\", which is not known here\n"
                       "  install the tzdata package, and tzdata-legacy for names such as US/Pacific",
                       shown);
    }
    g_hash_table_insert(reader->zones->by_name, g_strdup(name), stripe->zone);
    return TRUE;
}

static gboolean open_slice(const Reader *reader, Slice *slice, LgContext *context) {
    g_autoptr(GError) error = NULL;
    LgOrcStripe *stripe = &slice->stripe;
    if ((stripe->data || lg_orc_stripe_fetch(stripe, reader->needed, &error)) && lg_orc_stripe_open(stripe, &error) &&
        (!reader->needs_zone || find_zone(reader, stripe, &error))) {
        slice->batch_rows = FIRST_BATCH_ROWS;
        return TRUE;
    }
    name_file(reader->file.input, &error);
    lg_context_stop(context, error->code, "%s", error->message);
    return FALSE;
}

static gboolean read_fields(const Reader *reader, Slice *slice, LgBatch *batch) {
    LgOrcStripe *stripe = &slice->stripe;
    size_t n_present;
    bool has_struct = reader->file.footer->types[0]->kind == LG_ORC_STRUCT;
    const uint8_t *given = has_struct ? lg_orc_read_present(stripe, 0, batch->n_rows, NULL, &n_present) : NULL;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const LgField *field = &reader->base.schema->fields[i];
        uint32_t id = reader->file.fields[i];
        batch->columns[i] =
            reader->needed[id] ? lg_orc_read_column(stripe, id, batch->n_rows, given) : (LgColumn){field->type};
        if (stripe->problem) {
            lg_context_stop(stripe->context, LG_ERROR_DATA, "%s: field \"%s\", rows %" PRIu64 " to %" PRIu64 ": %s",
                            reader->file.input->path, field->name, slice->next_row + 1, slice->next_row + batch->n_rows,
                            stripe->problem);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch) {
    const Reader *reader = (const Reader *)self;
    Slice *slice = (Slice *)base;
    if (slice->next_row == slice->end_row || (!slice->batch_rows && !open_slice(reader, slice, context)))
        return FALSE;
    size_t n_rows = MIN(slice->batch_rows, slice->end_row - slice->next_row), n_fields = self->schema->count;
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    for (size_t row = 0; row < n_rows; row++)
        origins[row] = lg_origin(0, slice->next_row + row + 1);
    *batch = (LgBatch){n_rows, n_fields, lg_arena_new(&context->arena, LgColumn, n_fields), origins};
    slice->stripe.context = context;
    slice->stripe.spent = 1;
    if (!read_fields(reader, slice, batch))
        return FALSE;
    slice->next_row += n_rows;
    size_t fitting = n_rows * BATCH_BYTES / slice->stripe.spent;
    slice->batch_rows = CLAMP(fitting, 1, MIN(n_rows * BATCH_GROWTH, LG_BATCH_ROWS));
    return TRUE;
}

static void free_reader(LgReader *self) {
    Reader *reader = (Reader *)self;
    drop_ahead(reader);
    lg_orc_file_clear(&reader->file);
    g_hash_table_unref(reader->zones->by_name);
    g_mutex_clear(&reader->zones->lock);
    g_free(reader->zones);
    g_free(reader->needed);
    g_clear_pointer(&self->schema, lg_schema_free);
    g_ptr_array_unref(self->notes);
    g_free(reader);
}

LgReader *lg_orc_reader_open(const LgReadRequest *request, GError **error) {
    static const LgReaderOps ops = {settle_types, start, next_slice, next_batch, free_slice, free_reader};
    Reader *reader = g_new0(Reader, 1);
    reader->base = (LgReader){.ops = &ops, .notes = g_ptr_array_new_with_free_func(g_free)};
    reader->file = (LgOrcFile){request->inputs->pdata[0], request->pool, request->cancel};
    reader->usual_zone = request->zone;
    reader->zones = g_new0(Zones, 1);
    g_mutex_init(&reader->zones->lock);
    reader->zones->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)lg_zone_free);
    reader->base.schema = lg_orc_file_open(&reader->file, request->names, error);
    if (!reader->base.schema) {
        name_file(reader->file.input, error);
        free_reader(&reader->base);
        return NULL;
    }
    reader->needed = g_new0(bool, reader->file.footer->n_types);
    return &reader->base;
}
