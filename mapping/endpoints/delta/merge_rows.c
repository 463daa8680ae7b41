#include "mapping/endpoints/delta/merge_rows.h"

#include "mapping/column/rows.h"

typedef enum {
    KEEP,
    UNSURE, /* Only its values can tell. */
    DELETE,
    UPDATE,  /* In place. */
    SUCCEED, /* It ends, and a new version begins. */
} Fate;

/* Stored rows, each with the change that has its key. */
typedef struct {
    size_t count;
    uint32_t *rows;
    LgChange **changes;
} Pairs;

static Pairs pairs_new(LgContext *context, size_t room) {
    return (Pairs){0, lg_arena_new(&context->arena, uint32_t, room), lg_arena_new(&context->arena, LgChange *, room)};
}

static void pairs_add(Pairs *pairs, uint32_t row, LgChange *change) {
    pairs->rows[pairs->count] = row;
    pairs->changes[pairs->count++] = change;
}

LgNeed *lg_merge_needs(const LgMergeColumns *columns, bool compares) {
    LgNeed *needs = g_new0(LgNeed, columns->target->schema->count);
    for (size_t i = 0; i < columns->n_fed; i++)
        if (compares || i < columns->n_keys || i >= columns->n_compared)
            needs[columns->fed[i]] = LG_NEED_VALUES;
    if (columns->to >= 0)
        needs[columns->to] = LG_NEED_VALUES;
    if (columns->current >= 0)
        needs[columns->current] = LG_NEED_VALUES;
    return needs;
}

static Pairs match(LgMergeWorker *worker, LgBatch *stored) {
    const LgMergeColumns *columns = worker->changes->columns;
    Pairs pairs = pairs_new(&worker->context, stored->n_rows);
    const LgView *keys = lg_keys_encode(&worker->context, stored, columns->keys, columns->n_keys);
    for (size_t row = 0; row < stored->n_rows && !worker->context.stop; row++) {
        LgChange *change = lg_changes_find(worker->changes, keys[row]);
        if (change)
            pairs_add(&pairs, row, change);
    }
    return pairs;
}

/* A row that says nothing of whether it is current, as those from before the table kept history, is so until it ends.
 */
static bool is_current(const LgMergeColumns *columns, LgContext *context, LgBatch *batch, size_t row) {
    if (columns->current >= 0 && lg_column_is_valid(lg_batch_values(context, batch, columns->current), row))
        return lg_merge_is_true(&batch->columns[columns->current], row);
    return columns->to < 0 || !lg_column_is_valid(lg_batch_values(context, batch, columns->to), row);
}

static const LgView *pack_compared(const LgMergeColumns *columns, LgContext *context, LgBatch *batch) {
    LgColumn *compared = lg_arena_new(&context->arena, LgColumn, columns->n_compared);
    for (size_t i = 0; i < columns->n_compared; i++)
        compared[i] = *lg_batch_values(context, batch, columns->fed[i]);
    return lg_rows_pack(context, compared, columns->n_compared, batch->n_rows);
}

/* `age` is positive if the change is newer. `cells` are the stored row's, or NULL if they were not read. */
static Fate fate_of_current(const LgMergeColumns *columns, const LgChange *change, int age, const LgView *cells) {
    if (age < 0)
        return KEEP;
    if (change->deletes)
        return DELETE;
    if (!cells)
        return age ? UPDATE : UNSURE;
    LgView row = lg_change_row(change);
    if (cells->length > row.length || memcmp(cells->data, row.data, cells->length) != 0)
        return columns->to >= 0 ? SUCCEED : UPDATE;
    return age ? UPDATE : KEEP; /* Its newest_by must advance, or a late row from in between would win. */
}

static bool precedes(const LgChange *change, LgView moment) {
    return !moment.null && lg_key_compare(lg_change_order(change), moment) < 0;
}

static Fate *judge(LgMergeWorker *worker, const LgBatch *stored, const Pairs *pairs, bool compares) {
    const LgMergeColumns *columns = worker->changes->columns;
    LgContext *context = &worker->context;
    LgBatch matched = lg_batch_take(context, stored, pairs->rows, pairs->count);
    const LgView *orders = lg_merge_orders(columns, context, &matched);
    const LgView *cells = compares ? pack_compared(columns, context, &matched) : NULL;
    const LgView *ends = NULL;
    if (columns->is_dated)
        ends = lg_keys_encode(context, &matched, &(LgKeyField){columns->to, matched.columns[columns->to].type}, 1);
    Fate *fates = lg_arena_new(&context->arena, Fate, pairs->count);
    for (size_t i = 0; i < pairs->count; i++) {
        LgChange *change = pairs->changes[i];
        fates[i] = KEEP;
        if (context->stop)
            continue;
        int age = orders[i].null ? 1 : lg_key_compare(lg_change_order(change), orders[i]);
        if (is_current(columns, context, &matched, i)) {
            change->is_met = true;
            fates[i] = fate_of_current(columns, change, age, cells ? &cells[i] : NULL);
        } else if (columns->newest_by >= 0 && (age <= 0 || (ends && precedes(change, ends[i])))) {
            change->is_met = true; /* A late row does not bring a deleted key back. */
        }
    }
    return fates;
}

LgTouch lg_merge_inspect(LgMergeWorker *worker, LgBatch *stored, bool compares) {
    Pairs pairs = match(worker, stored);
    const Fate *fates = pairs.count ? judge(worker, stored, &pairs, compares) : NULL;
    LgTouch touch = LG_UNTOUCHED;
    for (size_t i = 0; i < pairs.count && touch != LG_TOUCHED; i++)
        if (fates[i] != KEEP)
            touch = fates[i] == UNSURE ? LG_MAYBE_TOUCHED : LG_TOUCHED;
    return touch;
}

/* A row that the table cannot take fails the run: to leave it out would lose the stored row as well. */
static void encode(LgMergeWorker *worker, LgBatch *batch, bool is_incoming) {
    const LgMergeColumns *columns = worker->changes->columns;
    LgContext *context = &worker->context;
    if (context->stop)
        return;
    ((const LgDeltaTarget *)columns->target)->files->ops->encode(worker->encoder, context, batch);
    worker->has_rows |= batch->n_rows > 0;
    if (context->stop || !context->rejects->len)
        return;
    const LgReject *reject = &g_array_index(context->rejects, LgReject, 0);
    lg_context_stop(context, LG_ERROR_DATA, "cannot merge into %s: %s", columns->target->location.shown,
                    reject->message);
    if (is_incoming)
        lg_changes_prefix_error(columns, reject->origin, &context->stop);
}

static LgColumn constant(LgContext *context, LgType type, int64_t value) {
    LgColumn column = lg_column_new(context, type, 1);
    *(int64_t *)column.values = value;
    column.form = LG_CONSTANT;
    return column;
}

/* When the versions begin that these columns, of incoming rows, make. */
static LgColumn beginnings(const LgMergeColumns *columns, LgContext *context, const LgColumn *incoming) {
    return columns->is_dated ? incoming[columns->newest_by]
                             : constant(context, (LgType){LG_TIMESTAMP}, columns->target->spec->scope->started);
}

/* Encodes `batch` with the values of the changes in place of its own. */
static void encode_changed(LgMergeWorker *worker, LgBatch batch, LgChange *const *changes, bool is_new_version) {
    const LgMergeColumns *columns = worker->changes->columns;
    LgContext *context = &worker->context;
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, batch.n_rows);
    for (size_t row = 0; row < batch.n_rows; row++)
        origins[row] = changes[row]->origin;
    batch.origins = origins;
    lg_changes_unpack(columns, context, changes, batch.n_rows, columns->n_fed, batch.columns);
    if (is_new_version) {
        batch.columns[columns->from] = beginnings(columns, context, batch.columns);
        batch.columns[columns->to] = lg_column_null_constant(context, batch.columns[columns->from].type);
        if (columns->current >= 0)
            batch.columns[columns->current] = constant(context, (LgType){LG_BOOLEAN}, true);
    }
    encode(worker, &batch, true);
}

static void encode_ended(LgMergeWorker *worker, LgBatch batch, LgChange *const *changes) {
    const LgMergeColumns *columns = worker->changes->columns;
    LgContext *context = &worker->context;
    LgColumn *incoming = lg_arena_new(&context->arena, LgColumn, batch.n_columns);
    lg_changes_unpack(columns, context, changes, batch.n_rows, columns->is_dated ? columns->n_fed : 0, incoming);
    batch.columns[columns->to] = beginnings(columns, context, incoming);
    if (columns->current >= 0)
        batch.columns[columns->current] = constant(context, (LgType){LG_BOOLEAN}, false);
    encode(worker, &batch, false);
}

static void encode_kept(LgMergeWorker *worker, const LgBatch *stored, const Pairs *pairs, const Fate *fates) {
    uint32_t *rows = lg_arena_new(&worker->context.arena, uint32_t, stored->n_rows);
    size_t n_rows = 0;
    for (size_t row = 0, pair = 0; row < stored->n_rows; row++)
        if (pair == pairs->count || pairs->rows[pair] != row || fates[pair++] == KEEP)
            rows[n_rows++] = row;
    if (!n_rows)
        return;
    LgBatch kept = lg_batch_take(&worker->context, stored, rows, n_rows);
    encode(worker, &kept, false);
}

void lg_merge_rewrite(LgMergeWorker *worker, LgBatch *stored) {
    LgContext *context = &worker->context;
    LgBatch keyed = {stored->n_rows, stored->n_columns, .origins = stored->origins};
    keyed.columns = memcpy(lg_arena_new(&context->arena, LgColumn, stored->n_columns), stored->columns,
                           stored->n_columns * sizeof(LgColumn)); /* So that the keys keep their dictionaries. */
    Pairs pairs = match(worker, &keyed);
    if (!pairs.count) {
        encode(worker, stored, false);
        return;
    }
    const Fate *fates = judge(worker, stored, &pairs, true);
    Pairs updated = pairs_new(context, pairs.count), ended = pairs_new(context, pairs.count),
          begun = pairs_new(context, pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        if (fates[i] == UPDATE || fates[i] == SUCCEED)
            pairs_add(fates[i] == UPDATE ? &updated : &begun, pairs.rows[i], pairs.changes[i]);
        if ((fates[i] == DELETE || fates[i] == SUCCEED) && worker->changes->columns->to >= 0)
            pairs_add(&ended, pairs.rows[i], pairs.changes[i]);
        if (fates[i] == DELETE)
            worker->counts->deleted++;
    }
    worker->counts->updated += updated.count + begun.count;
    encode_kept(worker, stored, &pairs, fates);
    if (updated.count)
        encode_changed(worker, lg_batch_take(context, stored, updated.rows, updated.count), updated.changes, false);
    if (ended.count)
        encode_ended(worker, lg_batch_take(context, stored, ended.rows, ended.count), ended.changes);
    if (begun.count)
        encode_changed(worker, lg_batch_take(context, stored, begun.rows, begun.count), begun.changes, true);
}

void lg_merge_insert(LgMergeWorker *worker, LgChange *const *changes, size_t count) {
    const LgMergeColumns *columns = worker->changes->columns;
    const LgSchema *schema = columns->target->schema;
    LgContext *context = &worker->context;
    LgChange **fresh = lg_arena_new(&context->arena, LgChange *, count);
    LgBatch batch = {0, schema->count, lg_arena_new(&context->arena, LgColumn, schema->count)};
    for (size_t i = 0; i < count; i++)
        if (!changes[i]->is_met && !changes[i]->deletes)
            fresh[batch.n_rows++] = changes[i];
    if (!batch.n_rows)
        return;
    for (size_t i = 0; i < schema->count; i++)
        batch.columns[i] = lg_column_null_constant(context, schema->fields[i].type);
    worker->counts->inserted += batch.n_rows;
    encode_changed(worker, batch, fresh, columns->to >= 0);
}
