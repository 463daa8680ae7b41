#include "mapping/expr/carry.h"

#include "mapping/expr/eval.h"
#include "mapping/text/print.h"

typedef struct {
    char *name;
    LgType type;
    const GByteArray *held;
} SetParameter;

struct LgCarry {
    GPtrArray *rooms;
    GArray *parameters;

    uint64_t n_earlier;      /* The rows of earlier batches. */
    const uint32_t *rows;    /* Those of this batch that are being worked on, */
    const LgOrigin *origins; /* and the origins that they were given for it. */
};

LgCarry *lg_carry_new(void) {
    LgCarry *carry = g_new(LgCarry, 1);
    *carry = (LgCarry){g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref),
                       g_array_new(FALSE, FALSE, sizeof(SetParameter))};
    return carry;
}

void lg_carry_free(LgCarry *carry) {
    for (guint i = 0; i < carry->parameters->len; i++)
        g_free(g_array_index(carry->parameters, SetParameter, i).name);
    g_array_unref(carry->parameters);
    g_ptr_array_unref(carry->rooms);
    g_free(carry);
}

bool lg_carry_is_empty(const LgCarry *carry) {
    return carry->rooms->len == 0;
}

GByteArray *lg_carry_add(LgCarry *carry, size_t size) {
    GByteArray *room = g_byte_array_new_take(g_malloc0(size), size);
    g_ptr_array_add(carry->rooms, room);
    return room;
}

static GPtrArray *remember(const LgCarry *carry) {
    GPtrArray *copies = g_ptr_array_new_full(carry->rooms->len, (GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < carry->rooms->len; i++) {
        const GByteArray *room = carry->rooms->pdata[i];
        g_ptr_array_add(copies, g_bytes_new(room->data, room->len));
    }
    return copies;
}

static void restore(LgCarry *carry, const GPtrArray *copies) {
    for (guint i = 0; i < carry->rooms->len; i++) {
        gsize size;
        const guint8 *bytes = g_bytes_get_data(copies->pdata[i], &size);
        g_byte_array_set_size(carry->rooms->pdata[i], 0);
        if (size)
            g_byte_array_append(carry->rooms->pdata[i], bytes, size);
    }
}

typedef struct {
    LgCarry *carry;
    LgCarriedWork *work;
    const void *data;
    LgContext *context;
} Job;

/* Works on some of the rows, into `part`. If any fails, nothing is carried on. */
static bool attempt(const Job *job, const LgBatch *batch, const uint32_t *rows, size_t n_rows, LgBatch *part) {
    LgContext *context = job->context;
    g_autoptr(GPtrArray) before = remember(job->carry);
    *part = *batch;
    part->columns = lg_arena_new(&context->arena, LgColumn, batch->n_columns);
    memcpy(part->columns, batch->columns, batch->n_columns * sizeof(LgColumn));
    lg_batch_keep(context, part, rows, n_rows);
    job->carry->rows = rows;
    job->carry->origins = part->origins;
    job->work(job->data, context, part);
    if (!context->row_errors->len && !context->stop)
        return true;
    restore(job->carry, before);
    return false;
}

/* After one row has failed, those that follow it may have failed by its doing. Forgets all failures, and gives the
 * number of rows to try next. */
static size_t back_off(LgContext *context, size_t n_rows) {
    size_t first = context->row_errors->len ? n_rows : n_rows / 2;
    for (guint i = 0; i < context->row_errors->len; i++)
        first = MIN(first, g_array_index(context->row_errors, LgRowError, i).row);
    lg_context_forget_row_errors(context);
    g_clear_error(&context->stop);
    context->stop_origin = 0;
    return MAX(first, 1);
}

static bool must_widen(const LgContext *context) {
    return context->stop && lg_error_is(context->stop, LG_ERROR_WIDEN);
}

/* Rejects the rows that fail when tried alone in their turn, takes them out of `rows`, and gives the number left. */
static size_t weed(const Job *job, const LgBatch *batch, uint32_t *rows, size_t window) {
    LgContext *context = job->context;
    g_autoptr(GPtrArray) before = remember(job->carry);
    size_t n_sound = 0;
    for (size_t next = 0; next < batch->n_rows && !context->stop;) {
        LgArenaMark mark = lg_arena_mark(&context->arena);
        size_t count = MIN(window, batch->n_rows - next);
        LgBatch part;
        if (attempt(job, batch, rows + next, count, &part)) {
            memmove(rows + n_sound, rows + next, count * sizeof *rows);
            n_sound += count;
            next += count;
            window = count * 2;
        } else if (count > 1 && !must_widen(context)) {
            window = back_off(context, count);
        } else {
            lg_batch_drop_failed(context, &(LgBatch){count, .origins = part.origins});
            next++;
        }
        lg_arena_rewind(&context->arena, mark);
    }
    restore(job->carry, before);
    return n_sound;
}

void lg_carry_apply(LgCarry *carry, LgCarriedWork *work, const void *data, LgContext *context, LgBatch *batch) {
    if (lg_carry_is_empty(carry)) {
        work(data, context, batch);
        return;
    }
    const Job job = {carry, work, data, context};
    uint32_t *rows = lg_arena_new(&context->arena, uint32_t, batch->n_rows);
    for (size_t row = 0; row < batch->n_rows; row++)
        rows[row] = row;
    LgBatch result;
    if (!attempt(&job, batch, rows, batch->n_rows, &result)) {
        size_t n_rows = must_widen(context) ? 0 : weed(&job, batch, rows, back_off(context, batch->n_rows));
        if (context->stop || !n_rows) {
            lg_context_forget_row_errors(context);
            result.n_rows = 0;
        } else if (!attempt(&job, batch, rows, n_rows, &result)) {
            /* Only work that differs from one try to the next, as with RAND, can get here. */
            lg_context_stop(context, LG_ERROR_USAGE,
                            "rows fail by chance in a step that carries values; work out random ones in a step above");
            lg_context_forget_row_errors(context);
            result.n_rows = 0;
        }
    }
    carry->n_earlier += batch->n_rows;
    *batch = result;
}

uint64_t lg_carry_position(const LgCarry *carry, const LgBatch *batch, size_t row) {
    return carry->n_earlier + carry->rows[batch->origins + row - carry->origins];
}

/* Any text follows it. */
typedef struct {
    LgScalar value;
    bool is_null;
} Held;

void lg_held_set(GByteArray *held, const LgColumn *column, size_t entry) {
    Held head = {.is_null = !lg_column_is_valid(column, entry)};
    memcpy(&head.value, lg_value_at(column, entry), lg_type_width(column->type));
    g_byte_array_append(g_byte_array_set_size(held, 0), (const guint8 *)&head, sizeof head);
    if (!head.is_null && lg_type_storage(column->type) == LG_STORAGE_VIEW)
        g_byte_array_append(held, (const guint8 *)head.value.view.data, head.value.view.length);
}

LgColumn lg_held_get(const GByteArray *held, LgContext *context, LgType type) {
    Held *copy = memcpy(lg_arena_take(&context->arena, held->len), held->data, held->len);
    if (copy->is_null)
        return lg_column_nulls(context, type, 1);
    if (lg_type_storage(type) == LG_STORAGE_VIEW)
        copy->value.view.data = (const char *)(copy + 1);
    return (LgColumn){type, LG_FLAT, &copy->value};
}

GByteArray *lg_carry_add_parameter(LgCarry *carry, const char *name, LgType type) {
    GByteArray *held = lg_carry_add(carry, 0);
    g_array_append_vals(carry->parameters, &(SetParameter){g_strdup(name), type, held}, 1);
    return held;
}

static char *print_held(const Held *held, LgType type) {
    if (lg_type_storage(type) == LG_STORAGE_VIEW)
        return g_strndup((const char *)(held + 1), held->value.view.length);
    char text[LG_PRINT_MAX];
    return g_strndup(text, lg_print_value(type, &held->value, text));
}

void lg_carry_save(const LgCarry *carry, const LgParameters *parameters, LgSaved *saved) {
    for (guint i = 0; i < carry->parameters->len; i++) {
        SetParameter set = g_array_index(carry->parameters, SetParameter, i);
        g_autofree char *value = set.held->len ? print_held((const Held *)set.held->data, set.type) : NULL;
        const char *name = lg_parameters_settle(parameters, set.name, value);
        if (value)
            lg_saved_set(saved, lg_saved_spelling(saved, name), value);
    }
}
