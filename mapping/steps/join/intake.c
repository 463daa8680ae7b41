/* Turns rows into keys and entries, and takes an input whole. */
#include "mapping/spill/share.h"
#include "mapping/steps/join/joiner.h"

typedef struct {
    const LgJoinInput *input;
    LgBuffer entries;
    GPtrArray *blocks; /* GBytes. A part is such an array. */
} Encoder;

/* A block is at most a huge page, unless one batch is more. */
enum { BLOCKS_IN_BUDGET = 64, LEAST_BLOCK = 64 << 10, MOST_BLOCK = 2 << 20 };

/* The terms' values as a batch of their own: the equalities first. */
static LgBatch evaluate_terms(const LgJoinInput *input, LgContext *context, LgBatch *batch) {
    size_t n_equals = input->equals->len, count = n_equals + input->bounds->len;
    LgBatch terms = {batch->n_rows, count, lg_arena_new(&context->arena, LgColumn, count), batch->origins};
    for (size_t i = 0; i < count; i++)
        terms.columns[i] = lg_expression_evaluate(
            i < n_equals ? input->equals->pdata[i] : input->bounds->pdata[i - n_equals], context, batch);
    return terms;
}

static LgView *encode_terms(LgContext *context, LgBatch *terms, size_t first, size_t count) {
    LgKeyField *fields = lg_arena_new(&context->arena, LgKeyField, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = (LgKeyField){first + i, terms->columns[first + i].type};
    return lg_keys_encode(context, terms, fields, count);
}

bool lg_joiner_keys(const LgJoinInput *input, LgContext *context, LgBatch *batch, LgJoinKeys *keys) {
    bool is_lookup = input->joiner->is_lookup;
    if (!lg_batch_read(input->read, context, batch) || !batch->n_rows)
        return false;
    LgBatch terms = evaluate_terms(input, context, batch);
    while (is_lookup && context->row_errors->len) {
        lg_batch_drop_failed(context, batch);
        if (!batch->n_rows)
            return false;
        terms = evaluate_terms(input, context, batch);
    }

    keys->keys = encode_terms(context, &terms, 0, input->equals->len);
    for (guint i = 0; i < input->bounds->len; i++)
        keys->bounds[i] = encode_terms(context, &terms, input->equals->len + i, 1);
    if (context->stop)
        return false;

    keys->hashes = lg_arena_new(&context->arena, uint64_t, batch->n_rows);
    for (size_t row = 0; row < batch->n_rows; row++) {
        LgView *key = &keys->keys[row];
        keys->hashes[row] = lg_key_hash(*key);
        key->null = !is_lookup && (key->null || lg_bits_get(context->failed, row));
        for (guint i = 0; i < input->bounds->len; i++)
            key->null |= keys->bounds[i][row].null;
    }
    lg_context_forget_row_errors(context); /* Of a join's keys, which the other side's type cannot hold. */
    return true;
}

static LgJoinSide side_of(const LgJoinInput *input) {
    return input - input->joiner->inputs;
}

static GPtrArray *blocks_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    Encoder *encoder = g_new(Encoder, 1);
    const LgJoinInput *input = (const LgJoinInput *)self;
    *encoder = (Encoder){input, {input->joiner->request->session->pool}, blocks_new()};
    return (LgEncoder *)encoder;
}

static void append_entry(LgBuffer *out, const LgJoinKeys *keys, size_t n_bounds, size_t row, LgView fields) {
    LgView key = keys->keys[row];
    LgEntry entry = {.hash = keys->hashes[row], .is_unmatchable = key.null};
    for (size_t i = 0; i < n_bounds; i++)
        entry.bounds_length += sizeof key.length + keys->bounds[i][row].length;
    LgRecord head = {key.length, sizeof entry + entry.bounds_length + fields.length};

    char *at = mempcpy(lg_buffer_extend(out, lg_record_size(&head)), &head, sizeof head);
    at = mempcpy(lg_copy_padded(at, key.data, key.length), &entry, sizeof entry);
    for (size_t i = 0; i < n_bounds; i++) {
        LgView bound = keys->bounds[i][row];
        at = lg_copy_padded(mempcpy(at, &bound.length, sizeof bound.length), bound.data, bound.length);
    }
    lg_copy_padded(at, fields.data, fields.length);
}

/* One that is far from full is copied, so that a table holds little spare room. */
static void end_block(Encoder *encoder) {
    LgBuffer *entries = &encoder->entries;
    if (!entries->length)
        return;
    g_auto(LgBuffer) copy = {entries->pool};
    if (entries->length < entries->capacity / 4 * 3)
        lg_buffer_append(&copy, entries->data, entries->length);
    g_ptr_array_add(encoder->blocks, lg_buffer_steal(copy.data ? &copy : entries));
    entries->length = 0;
}

static void encode(LgEncoder *self, LgContext *context, LgBatch *batch) {
    Encoder *encoder = (Encoder *)self;
    const LgJoinInput *input = encoder->input;
    const LgPairing *pairing = &input->joiner->pairing;
    LgJoinKeys keys;
    if (!lg_joiner_keys(input, context, batch, &keys))
        return;
    const LgView *fields = lg_batch_pack(input->passed_on, context, batch);
    LgBuffer *entries = &encoder->entries;
    size_t before = entries->length,
           most = CLAMP(lg_pool_budget(entries->pool) / BLOCKS_IN_BUDGET, LEAST_BLOCK, MOST_BLOCK);
    if (!before && batch->n_rows == LG_BATCH_ROWS)
        lg_buffer_reserve(entries, most);
    for (size_t row = 0; row < batch->n_rows && !context->stop; row++)
        if (!keys.keys[row].null || pairing->keeps[side_of(input)])
            append_entry(entries, &keys, input->bounds->len, row, fields[row]);
    if (lg_records_are_full(entries, before, most))
        end_block(encoder);
}

static LgPart *finish_part(LgEncoder *self) {
    Encoder *encoder = (Encoder *)self;
    end_block(encoder);
    GPtrArray *blocks = encoder->blocks;
    encoder->blocks = blocks_new();
    return (LgPart *)blocks;
}

static gboolean begin_spill(LgJoinInput *input, GError **error) {
    LgJoiner *joiner = input->joiner;
    LgSession *session = joiner->request->session;
    input->spill = lg_spill_new(session);
    for (guint i = 0; i < joiner->blocks->len; i++)
        if (!lg_overflow_add(input->spill, joiner->blocks->pdata[i], session->pool, error))
            return FALSE;
    lg_joiner_drop_held(joiner);
    return TRUE;
}

static gboolean add_block(LgJoinInput *input, GBytes *block, GError **error) {
    LgJoiner *joiner = input->joiner;
    LgSession *session = joiner->request->session;
    uint64_t first = input->n_rows;
    LG_EACH_RECORD (record, block)
        lg_entry_of(record)->number = input->n_rows++;

    size_t cost = lg_join_table_cost(&joiner->pairing, block, input->n_rows - first);
    if (!input->spill && input->n_rows <= LG_TABLE_MAX_ROWS && lg_share_claim(session, cost)) {
        joiner->claimed += cost;
        g_ptr_array_add(joiner->blocks, g_bytes_ref(block));
        return TRUE;
    }
    return (input->spill || begin_spill(input, error)) && lg_overflow_add(input->spill, block, session->pool, error);
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    const GPtrArray *blocks = (GPtrArray *)part;
    for (guint i = 0; i < blocks->len; i++)
        if (!add_block((LgJoinInput *)self, blocks->pdata[i], error))
            return FALSE;
    return TRUE;
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    (void)sink;
    LgJoinInput *input = (LgJoinInput *)self;
    LgJoiner *joiner = input->joiner;
    const LgStepRequest *request = joiner->request;
    if (side_of(input) == LG_HELD) {
        if (!input->spill)
            joiner->table = lg_join_table_new(&joiner->pairing, joiner->blocks, input->n_rows, request->session,
                                              request->n_threads, error);
        return input->spill || joiner->table;
    }
    g_autoptr(LgSpill) streamed = g_steal_pointer(&input->spill);
    g_autoptr(LgSpill) held = g_steal_pointer(&joiner->inputs[LG_HELD].spill);
    joiner->pairs =
        lg_overflow_pair(&joiner->pairing, (LgSpill *[]){streamed, held}, request->session, request->n_threads, error);
    return joiner->pairs != NULL;
}

static void free_part(LgPart *part) {
    g_ptr_array_unref((GPtrArray *)part);
}

static void free_encoder(LgEncoder *self) {
    lg_buffer_clear(&((Encoder *)self)->entries);
    g_ptr_array_unref(((Encoder *)self)->blocks);
    g_free(self);
}

LgWriter *lg_joiner_intake(LgStep *step, size_t input) {
    static const LgWriterOps ops = {new_encoder, encode, finish_part, write_part, finish, free_part, free_encoder};
    LgJoiner *joiner = (LgJoiner *)step;
    if (input == LG_STREAMED && joiner->table)
        return NULL;
    if (input == LG_STREAMED)
        joiner->inputs[input].spill = lg_spill_new(joiner->request->session);
    joiner->inputs[input].intake.ops = &ops;
    return &joiner->inputs[input].intake;
}
