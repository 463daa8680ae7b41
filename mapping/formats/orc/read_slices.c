#include "mapping/formats/orc/read_slices.h"

#include <inttypes.h>

#include "common/units.h"

/* Nothing says how large a row is, so reads start short, and grow while the fields stay under their shares of this. */
#define BATCH_BYTES (32 * LG_MIB)
enum {
    FIRST_READ_ROWS = 8,
    READ_GROWTH = 16,
    LIKELY_EXPANSION = 2, /* Of stored bytes. */
    MOST_AHEAD = 2,       /* In `slice_bytes`. */
};

/* Belongs to the slice whose turn it is. */
typedef struct {
    uint64_t row; /* The next in its streams. */
    uint64_t n_stored, share;
    size_t read_rows;       /* A power of two, so that the reads of different fields end together. */
    LgOrcStream *row_nulls; /* Its own way through the NULLs of whole rows, if there are any. */
    GError *failure;
} Field;

struct LgOrcSlices {
    LgOrcStripe stripe;
    uint64_t first_row, slice_rows, next_row;
    size_t slice_bytes, n_fields;
    Field *fields;

    GMutex lock;
    GCond moved;
    GQueue open; /* The slices not yet freed, in order. */
    bool has_arrived;
    GError *failure;
};

/* Rows of a field that were decoded ahead. */
typedef struct Piece {
    LgColumn column;
    uint64_t first_row, end_row;
    struct Piece *next;
} Piece;

typedef struct {
    LgSlice base;
    LgOrcSlices *slices;
    uint64_t first_row, row, end_row;
    LgContext ahead;
    size_t n_bytes_ahead;
    Piece **pieces;  /* By field: the first that has rows left. NULL until the slice is opened. */
    size_t n_passed; /* How many fields it has left to later slices. Under the lock. */
} Slice;

LgOrcSlices *lg_orc_slices_new(const LgOrcFile *file, size_t index, uint64_t first_row, size_t slice_bytes) {
    LgOrcSlices *slices = g_atomic_rc_box_new0(LgOrcSlices);
    lg_orc_stripe_init(&slices->stripe, file, index);
    slices->first_row = first_row;
    slices->slice_bytes = slice_bytes;
    g_mutex_init(&slices->lock);
    g_cond_init(&slices->moved);
    return slices;
}

static void clear_slices(gpointer data) {
    LgOrcSlices *slices = data;
    for (Field *field = slices->fields; slices->n_fields--; field++) {
        if (field->row_nulls)
            lg_orc_stream_clear(field->row_nulls);
        g_free(field->row_nulls);
        g_clear_error(&field->failure);
    }
    g_free(slices->fields);
    lg_orc_stripe_clear(&slices->stripe);
    g_clear_error(&slices->failure);
    g_mutex_clear(&slices->lock);
    g_cond_clear(&slices->moved);
}

void lg_orc_slices_unref(LgOrcSlices *slices) {
    g_atomic_rc_box_release_full(slices, clear_slices);
}

LgOrcStripe *lg_orc_slices_stripe(LgOrcSlices *slices) {
    return &slices->stripe;
}

static bool is_needed(const LgOrcSlices *slices, size_t field) {
    return slices->stripe.columns[slices->stripe.file->fields[field]] != NULL;
}

/* Sets how many rows make a slice, and each field's share of a batch. */
static void plan(LgOrcSlices *slices, size_t n_fields) {
    const LgOrcStripe *stripe = &slices->stripe;
    const LgOrcFile *file = stripe->file;
    slices->fields = g_new0(Field, slices->n_fields = n_fields);
    uint64_t n_rows = stripe->place->rows, n_stored = 1, row_bytes = 1, n_needed = 0;
    for (size_t i = 0; i < n_fields; i++) {
        for (uint32_t id = file->fields[i]; is_needed(slices, i) && id < file->columns[file->fields[i]].end; id++) {
            row_bytes += lg_type_width(file->columns[id].type);
            for (size_t kind = 0; kind < LG_ORC_STREAM_KINDS; kind++)
                slices->fields[i].n_stored += stripe->columns[id]->places[kind].length;
        }
        n_stored += slices->fields[i].n_stored;
        n_needed += is_needed(slices, i);
    }
    for (Field *field = slices->fields; field < slices->fields + n_fields; field++) {
        field->share = MAX(BATCH_BYTES / MAX(n_needed, 1), (LgUint128)BATCH_BYTES * field->n_stored / n_stored);
        field->read_rows = FIRST_READ_ROWS;
    }
    LgUint128 weight = (LgUint128)n_rows * row_bytes + (LgUint128)n_stored * LIKELY_EXPANSION;
    slices->slice_rows = (n_rows - 1) / (weight / slices->slice_bytes + 1) + 1;
}

/* The share of the stripe that its first rows stand for. */
static uint64_t bytes_before(const LgOrc__Stripe *place, uint64_t row) {
    return (LgUint128)(place->index_length + place->data_length + place->footer_length) * row / place->rows;
}

LgSlice *lg_orc_slices_next(LgOrcSlices *slices, size_t n_fields) {
    const LgOrc__Stripe *place = slices->stripe.place;
    if (!slices->slice_rows)
        plan(slices, n_fields);
    uint64_t first = slices->next_row, end = slices->next_row = MIN(first + slices->slice_rows, place->rows);
    if (first == end)
        return NULL;
    Slice *slice = g_new(Slice, 1);
    *slice = (Slice){{.n_bytes = bytes_before(place, end) - bytes_before(place, first)},
                     g_atomic_rc_box_acquire(slices),
                     first,
                     first,
                     end};
    lg_context_init(&slice->ahead, slices->stripe.file->pool);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slices->lock);
    g_queue_push_tail(&slices->open, slice);
    return &slice->base;
}

void lg_orc_free_slice(LgSlice *base) {
    Slice *slice = (Slice *)base;
    LgOrcSlices *slices = slice->slices;
    g_mutex_lock(&slices->lock);
    g_queue_remove(&slices->open, slice);
    g_cond_broadcast(&slices->moved);
    g_mutex_unlock(&slices->lock);
    lg_context_clear(&slice->ahead);
    g_free((void *)slice->pieces);
    g_free(slice);
    lg_orc_slices_unref(slices);
}

static gboolean await_stripe(LgOrcSlices *slices, LgContext *context) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slices->lock);
    if (!slices->has_arrived && !slices->failure)
        slices->has_arrived = lg_orc_stripe_open(&slices->stripe, &slices->failure);
    if (slices->failure)
        lg_context_stop(context, slices->failure->code, "%s", slices->failure->message);
    return slices->has_arrived;
}

static void await_field(Slice *slice, size_t field) {
    LgOrcSlices *slices = slice->slices;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slices->lock);
    for (const GList *link = slices->open.head; link->data != slice;) {
        if (((const Slice *)link->data)->n_passed > field) {
            link = link->next;
        } else {
            g_cond_wait(&slices->moved, &slices->lock);
            link = slices->open.head;
        }
    }
}

static void pass_field(Slice *slice) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slice->slices->lock);
    slice->n_passed++;
    g_cond_broadcast(&slice->slices->moved);
}

static const uint8_t *read_row_nulls(LgOrcDecoding *decoding, Field *field, size_t count) {
    if (!field->row_nulls && decoding->file->footer->types[0]->kind == LG_ORC_STRUCT &&
        decoding->stripe->columns[0]->places[LG_ORC_PRESENT].length)
        lg_orc_stripe_open_stream(decoding->stripe, 0, LG_ORC_PRESENT, field->row_nulls = g_new(LgOrcStream, 1));
    return lg_orc_read_present(decoding, field->row_nulls, count, NULL, &(size_t){0});
}

/* Reads the next rows of a field, unless it has failed. They are `kept` in the slice, or else last for one batch. */
static LgColumn read_field(const LgReader *reader, Slice *slice, size_t index, size_t count, LgContext *context,
                           bool is_kept, size_t *spent) {
    LgOrcSlices *slices = slice->slices;
    const LgOrcFile *file = slices->stripe.file;
    Field *field = &slices->fields[index];
    if (field->failure)
        return (LgColumn){0};
    LgOrcDecoding decoding = {file,    &slices->stripe, is_kept ? &slice->ahead : context, &context->arena,
                              is_kept, *spent};
    LgColumn column =
        lg_orc_read_column(&decoding, file->fields[index], count, read_row_nulls(&decoding, field, count));
    uint64_t row = slices->first_row + field->row;
    if (decoding.error)
        field->failure = g_error_copy(decoding.error);
    else if (decoding.problem)
        (void)lg_fail(&field->failure, LG_ERROR_DATA, "%s: field \"%s\", rows %" PRIu64 " to %" PRIu64 ": %s",
                      file->input->path, reader->schema->fields[index].name, row + 1, row + count, decoding.problem);

    size_t fitting = count * field->share / MAX(decoding.spent - MIN(*spent, decoding.spent), 1);
    fitting = CLAMP(fitting, 1, MIN(field->read_rows * READ_GROWTH, LG_BATCH_ROWS));
    field->read_rows = (size_t)1 << (g_bit_storage(fitting) - 1);
    field->row += count;
    *spent = decoding.spent;
    return column;
}

static size_t rows_to_read(const Slice *slice, const Field *field) {
    return MIN(field->read_rows - (field->row - slice->first_row) % field->read_rows, slice->end_row - field->row);
}

/* Passes the rows that an earlier slice was freed without reading. */
static void catch_up(const LgReader *reader, Slice *slice, size_t index, LgContext *context) {
    const Field *field = &slice->slices->fields[index];
    while (field->row < slice->first_row && !field->failure) {
        LgArenaMark mark = lg_arena_mark(&context->arena);
        read_field(reader, slice, index, MIN(field->read_rows, slice->first_row - field->row), context, false,
                   &(size_t){0});
        lg_arena_rewind(&context->arena, mark);
    }
}

/* Gives whether it got to the end of the slice. */
static bool read_ahead(const LgReader *reader, Slice *slice, size_t index, LgContext *context, size_t room) {
    const Field *field = &slice->slices->fields[index];
    Piece **link = &slice->pieces[index];
    while (field->row < slice->end_row && slice->n_bytes_ahead < room) {
        LgArenaMark mark = lg_arena_mark(&context->arena);
        uint64_t first = field->row;
        LgColumn column =
            read_field(reader, slice, index, rows_to_read(slice, field), context, true, &slice->n_bytes_ahead);
        lg_arena_rewind(&context->arena, mark);
        if (field->failure)
            return false;
        *link = lg_arena_new(&slice->ahead.arena, Piece, 1);
        **link = (Piece){column, first, field->row};
        link = &(*link)->next;
        slice->n_bytes_ahead += sizeof(Piece);
    }
    return field->row == slice->end_row;
}

static gboolean open_slice(const LgReader *reader, Slice *slice, LgContext *context) {
    LgOrcSlices *slices = slice->slices;
    slice->pieces = g_new0(Piece *, slices->n_fields + 1);
    if (!await_stripe(slices, context))
        return FALSE;
    size_t room = slice->end_row < slices->stripe.place->rows ? MOST_AHEAD * slices->slice_bytes : 0;
    for (size_t i = 0; i < slices->n_fields; i++) {
        if (is_needed(slices, i)) {
            await_field(slice, i);
            catch_up(reader, slice, i, context);
            room = read_ahead(reader, slice, i, context, room) ? room : 0;
        }
        if (room)
            pass_field(slice);
    }
    return TRUE;
}

/* Takes the slice's next rows out of those that a field has decoded ahead. */
static LgColumn take_rows(const Slice *slice, Piece **pieces, size_t count, LgContext *context) {
    const Piece *piece = *pieces;
    size_t skipped = slice->row - piece->first_row;
    LgColumn column = piece->column;
    if (slice->row + count == piece->end_row)
        *pieces = piece->next;
    if (column.form == LG_DICTIONARY) {
        column.indexes += skipped;
        return column;
    }
    if (count == piece->end_row - piece->first_row)
        return column;

    /* A copy, since steps may write past the last row of a column. */
    size_t width = lg_type_width(column.type);
    column.values = memcpy(lg_column_new(context, column.type, count).values, (char *)column.values + skipped * width,
                           count * width);
    if (column.valid)
        column.valid = memset(lg_arena_take(&context->arena, LG_BATCH_ROWS / 8), 0xff, LG_BATCH_ROWS / 8);
    for (size_t row = 0; column.valid && row < count; row++)
        if (!lg_column_is_valid(&piece->column, skipped + row))
            lg_bits_unset(column.valid, row);
    return column;
}

static size_t rows_in_batch(const Slice *slice) {
    size_t count = MIN(LG_BATCH_ROWS, slice->end_row - slice->row);
    for (size_t i = 0; i < slice->slices->n_fields; i++) {
        const Field *field = &slice->slices->fields[i];
        if (slice->pieces[i])
            count = MIN(count, slice->pieces[i]->end_row - slice->row);
        else if (is_needed(slice->slices, i) && !field->failure)
            count = MIN(count, rows_to_read(slice, field));
    }
    return count;
}

gboolean lg_orc_next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch) {
    Slice *slice = (Slice *)base;
    const LgOrcSlices *slices = slice->slices;
    if (slice->row == slice->end_row || (!slice->pieces && !open_slice(self, slice, context)))
        return FALSE;
    size_t n_rows = rows_in_batch(slice), spent = slice->n_bytes_ahead;
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, slices->n_fields);
    for (size_t i = 0; i < slices->n_fields; i++) {
        if (!is_needed(slices, i)) {
            columns[i] = (LgColumn){self->schema->fields[i].type};
        } else if (slice->pieces[i]) {
            columns[i] = take_rows(slice, &slice->pieces[i], n_rows, context);
        } else {
            columns[i] = read_field(self, slice, i, n_rows, context, false, &spent);
            const GError *failure = slices->fields[i].failure;
            if (failure) {
                lg_context_stop(context, failure->code, "%s", failure->message);
                return FALSE;
            }
        }
    }
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    LgOrigin first = lg_origin(0, slices->first_row + slice->row + 1);
    for (size_t row = 0; row < n_rows; row++)
        origins[row] = first + row;
    slice->row += n_rows;
    *batch = (LgBatch){n_rows, slices->n_fields, columns, origins};
    return TRUE;
}
