/* The first half of splitting: each worker packs its slice's rows and sorts them by key. */
#include "mapping/endpoints/target_split.h"

#include "mapping/column/rows.h"

/* A key that a slice has met. */
typedef struct {
    LgView key;
    GBytes *bytes; /* What `key` points into. */
    char *refusal;
    size_t length; /* Of its rows. */
    char *cursor;  /* Where its next row goes, while sorting. */
} Bucket;

typedef struct {
    Bucket *bucket;
    size_t length;
} Row;

struct LgEncoder {
    const LgSplit *split;
    GPtrArray *buckets;
    GHashTable *known; /* The same, as a set. */
    LgBuffer keys;     /* Of one batch. */
    LgBuffer packed;
    LgBuffer rows; /* Row, for each in `packed`. */
};

struct LgPart {
    GBytes *packed;
    GArray *runs; /* LgKeyedRun */
};

static guint hash_key(gconstpointer data) {
    const LgView *key = data;
    guint hash = 0;
    for (size_t i = 0; i < key->length; i++)
        hash = hash * 257 + (guchar)key->data[i];
    return hash;
}

static gboolean keys_equal(gconstpointer one, gconstpointer other) {
    const LgView *a = one, *b = other;
    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}

static void bucket_free(gpointer data) {
    Bucket *bucket = data;
    g_bytes_unref(bucket->bytes);
    g_free(bucket->refusal);
    g_free(bucket);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    const LgSplit *split = (const LgSplit *)self;
    LgPool *pool = split->target->session->pool;
    LgEncoder *encoder = g_new(LgEncoder, 1);
    *encoder = (LgEncoder){
        split, g_ptr_array_new_with_free_func(bucket_free), g_hash_table_new(hash_key, keys_equal), {pool}, {pool},
        {pool}};
    return encoder;
}

const LgView *lg_split_values(const LgSplit *split, LgContext *context, GBytes *key) {
    size_t count = split->shape->keys->count, length = 0;
    const char *at = g_bytes_get_data(key, &length);
    LgView *values = lg_arena_new(&context->arena, LgView, count);
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = (LgColumn){{LG_TEXT}, LG_FLAT, &values[i]};
    lg_rows_unpack(context, &at, at + length, columns, count, 1);
    return values;
}

static Bucket *bucket_for(LgEncoder *encoder, LgContext *context, LgView key) {
    Bucket *bucket = g_hash_table_lookup(encoder->known, &key);
    if (bucket)
        return bucket;
    const LgSplit *split = encoder->split;
    char *copy = memcpy(g_malloc(key.length + 1), key.data, key.length);
    bucket = g_new(Bucket, 1);
    *bucket = (Bucket){{copy, key.length}, g_bytes_new_take(copy, key.length)};
    if (split->rules->refuse)
        bucket->refusal = split->rules->refuse(split->target, lg_split_values(split, context, bucket->bytes));
    g_hash_table_add(encoder->known, bucket);
    g_ptr_array_add(encoder->buckets, bucket);
    return bucket;
}

/* Sets the bucket of each row that has a place, and rejects the others. */
static void find_buckets(LgEncoder *encoder, LgContext *context, LgBatch *batch, Row *rows) {
    const LgShape *shape = encoder->split->shape;
    LgColumn *texts = lg_arena_new(&context->arena, LgColumn, shape->keys->count);
    for (size_t i = 0; i < shape->keys->count; i++)
        texts[i] = lg_column_as_text(context, &batch->columns[shape->stored->count + i], batch->n_rows, false);
    if (context->stop)
        return;
    size_t *sizes = lg_arena_new(&context->arena, size_t, batch->n_rows);
    encoder->keys.length = 0;
    lg_rows_pack(context, texts, shape->keys->count, batch->n_rows, &encoder->keys, sizes);

    const char *key = encoder->keys.data;
    for (size_t row = 0; row < batch->n_rows; key += sizes[row++]) {
        Bucket *bucket = bucket_for(encoder, context, (LgView){key, sizes[row]});
        if (bucket->refusal)
            lg_row_error(context, row, "%s", bucket->refusal);
        else
            (rows++)->bucket = bucket;
    }
    lg_batch_drop_failed(context, batch);
}

static gboolean check_count(const LgSplit *split, size_t count, GError **error) {
    return count <= LG_MAX_GROUPS ||
           lg_fail(error, LG_ERROR_DATA, "%s: one run writes at most %d %s; split by a field that has fewer values",
                   split->target->location.shown, LG_MAX_GROUPS,
                   split->target->spec->file_name_field ? "files" : "partitions");
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    const LgSplit *split = encoder->split;
    Row *rows = lg_buffer_reserve(&encoder->rows, batch->n_rows * sizeof *rows);
    find_buckets(encoder, context, batch, rows);

    size_t n_columns = split->shape->stored->count, n_rows = batch->n_rows;
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, n_columns);
    for (size_t i = 0; i < n_columns && !context->stop; i++)
        columns[i] = lg_split_holds_text(split, split->shape->stored->fields[i].type)
                         ? lg_column_as_text(context, &batch->columns[i], n_rows, true)
                         : *lg_batch_values(context, batch, i);
    if (context->stop || !check_count(split, encoder->buckets->len, &context->stop))
        return;

    size_t *sizes = lg_arena_new(&context->arena, size_t, n_rows);
    lg_rows_pack(context, columns, n_columns, n_rows, &encoder->packed, sizes);
    for (size_t row = 0; row < n_rows; row++)
        rows[row].bucket->length += rows[row].length = sizes[row];
    encoder->rows.length += n_rows * sizeof *rows;
}

static void run_clear(gpointer run) {
    g_bytes_unref(((LgKeyedRun *)run)->key);
}

static LgPart *finish_part(LgEncoder *encoder) {
    char *sorted = lg_pool_take(encoder->packed.pool, encoder->packed.length), *at = sorted;
    LgPart *part = g_new(LgPart, 1);
    *part = (LgPart){lg_pool_bytes(sorted, encoder->packed.length), g_array_new(FALSE, FALSE, sizeof(LgKeyedRun))};
    g_array_set_clear_func(part->runs, run_clear);
    for (guint i = 0; i < encoder->buckets->len; i++) {
        Bucket *bucket = encoder->buckets->pdata[i];
        bucket->cursor = at;
        at += bucket->length;
        if (bucket->length)
            g_array_append_vals(part->runs, (&(LgKeyedRun){g_bytes_ref(bucket->bytes), bucket->length}), 1);
    }

    const Row *rows = (const Row *)encoder->rows.data;
    const char *from = encoder->packed.data;
    for (size_t i = 0; i < encoder->rows.length / sizeof *rows; from += rows[i++].length)
        rows[i].bucket->cursor = mempcpy(rows[i].bucket->cursor, from, rows[i].length);

    encoder->packed.length = encoder->rows.length = 0;
    g_hash_table_remove_all(encoder->known);
    g_ptr_array_set_size(encoder->buckets, 0);
    return part;
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    LgSplit *split = (LgSplit *)self;
    return lg_groups_add(split->groups, part->packed, part->runs, error) &&
           check_count(split, split->groups->all->len, error);
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    return lg_split_drain((LgSplit *)self, error);
}

static void free_part(LgPart *part) {
    g_bytes_unref(part->packed);
    g_array_unref(part->runs);
    g_free(part);
}

static void free_encoder(LgEncoder *encoder) {
    g_hash_table_unref(encoder->known);
    g_ptr_array_unref(encoder->buckets);
    lg_buffer_clear(&encoder->keys);
    lg_buffer_clear(&encoder->packed);
    lg_buffer_clear(&encoder->rows);
    g_free(encoder);
}

static void free_writer(LgWriter *self) {
    lg_groups_free(((LgSplit *)self)->groups);
    g_free(self);
}

gboolean lg_split_check_keys(const LgShape *shape, GError **error) {
    for (size_t i = 0; i < shape->keys->count; i++)
        if (shape->keys->fields[i].type.id == LG_BINARY || lg_type_is_nested(shape->keys->fields[i].type))
            return lg_yaml_fail(shape->spec->node, error,
                                "\"%s\" is %s, which cannot be a name; cast it to text, or choose another field",
                                shape->keys->fields[i].name, lg_type_name(shape->keys->fields[i].type).text);
    return TRUE;
}

LgWriter *lg_split_writer_new(LgTarget *target, const LgShape *shape, const LgSplitRules *rules, LgNeed need) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    LgSplit *split = g_new(LgSplit, 1);
    *split = (LgSplit){{&ops, need}, target, shape, rules, lg_groups_new(target->session)};
    return &split->base;
}
