/* Opens a format's reader on bytes in memory and pulls every value, as a run does. The length of the input picks the
 * slice size and a text source's keys, so that a finding is an ordinary file. */
#include "connectors/store_ops.h"
#include "tests/fuzz/fuzz.h"

/* A few bytes may rightly stand for billions of values. */
enum { MAX_VALUES = 200000 };

typedef struct {
    LgStore store;
    const uint8_t *data;
} Memory;

typedef struct {
    uint64_t rows, values;
} Tally;

static gboolean read_memory(LgStore *self, const LgObject *object, uint64_t offset, size_t length, void *buffer,
                            GCancellable *cancel, GError **error) {
    memcpy(buffer, ((Memory *)self)->data + offset, length);
    return TRUE;
}

static const LgStoreOps memory_ops = {.read = read_memory};

static void check_view(LgType type, LgView view) {
    g_assert(view.data);
    volatile char last_of_padding = view.data[(size_t)view.length + LG_PADDING - 1];
    (void)last_of_padding;
    /* GLib's validator stops at a NUL, which text may hold. */
    for (const char *at = view.data, *end = at + view.length; type.id == LG_TEXT && at < end; at++)
        g_assert(g_utf8_validate_len(at, end - at, &at) || *at == '\0');
}

static void check_nested(const LgColumn *column, size_t row);

static void check_value(const LgColumn *column, size_t row) {
    if (!lg_column_is_valid(column, row))
        return;
    if (lg_type_is_nested(column->type)) {
        check_nested(column, row);
    } else if (lg_type_storage(column->type) == LG_STORAGE_VIEW) {
        check_view(column->type, ((const LgView *)column->values)[row]);
    } else {
        volatile int64_t last_word = ((const int64_t *)column->values)[(row + 1) * lg_type_width(column->type) / 8 - 1];
        g_assert(column->type.id != LG_BOOLEAN || last_word == 0 || last_word == 1);
    }
}

static void check_nested(const LgColumn *column, size_t row) {
    LgSpan span = ((const LgSpan *)column->values)[row];
    g_assert(column->type.id != LG_STRUCT || span.count == 1);
    for (size_t member = 0; span.count && member < column->type.members->count; member++) {
        const LgColumn *child = &column->children[member];
        g_assert(child->form == LG_FLAT && lg_type_equal(child->type, column->type.members->items[member].type));
        for (size_t entry = span.start; entry < (size_t)span.start + span.count; entry++)
            check_value(child, entry);
    }
}

void fuzz_check_column(const LgColumn *column, size_t n_rows) {
    g_assert(column->form == LG_FLAT);
    for (size_t row = 0; row < n_rows; row++)
        check_value(column, row);
}

static void pull_slice(const LgReader *reader, LgSlice *slice, LgContext *context, Tally *tally) {
    LgBatch batch;
    while (!context->stop && tally->values < MAX_VALUES) {
        lg_arena_reset(&context->arena);
        if (!reader->ops->next_batch(reader, slice, context, &batch) || context->stop)
            return;
        g_assert(batch.n_rows <= LG_BATCH_ROWS && batch.n_columns == reader->schema->count);
        lg_batch_drop_failed(context, &batch);
        for (size_t i = 0; i < batch.n_columns && batch.n_rows && !context->stop; i++) {
            const LgColumn *column = lg_batch_values(context, &batch, i);
            if (!context->stop && !context->row_errors->len)
                fuzz_check_column(column, batch.n_rows);
        }
        lg_context_forget_row_errors(context);
        tally->rows += batch.n_rows;
        tally->values += (batch.n_rows + 1) * (batch.n_columns + 1);
    }
}

static gboolean pull_all(LgReader *reader, LgPool *pool, Tally *tally, GError **error) {
    g_autofree LgNeed *needs = g_new(LgNeed, reader->schema->count);
    for (size_t i = 0; i < reader->schema->count; i++)
        needs[i] = LG_NEED_VALUES;
    *tally = (Tally){0};
    if (!reader->ops->start(reader, needs, error))
        return FALSE;

    g_auto(LgContext) context;
    lg_context_init(&context, pool);
    while (!context.stop && tally->values < MAX_VALUES) {
        LgSlice *slice;
        if (!reader->ops->next_slice(reader, &slice, error))
            return FALSE;
        if (!slice)
            return TRUE;
        pull_slice(reader, slice, &context, tally);
        reader->ops->free_slice(slice);
    }
    if (context.stop)
        g_propagate_error(error, g_error_copy(context.stop));
    return !context.stop;
}

static uint64_t count_rows(const LgFormat *format, const LgReadRequest *request) {
    g_autoptr(GError) error = NULL;
    Tally tally = {0};
    LgReader *reader = format->open_reader(request, &error);
    gboolean is_read = reader && pull_all(reader, request->pool, &tally, &error);
    if (reader && g_error_matches(error, LG_ERROR, LG_ERROR_WIDEN)) {
        g_clear_error(&error);
        is_read = reader->ops->settle_types(reader, &error) && pull_all(reader, request->pool, &tally, &error);
    }
    g_assert(is_read == (error == NULL));
    g_assert(!g_error_matches(error, LG_ERROR, LG_ERROR_WIDEN));
    if (reader)
        reader->ops->free(reader);
    return is_read ? tally.rows : 0;
}

static const char *source_keys(const LgFormat *format, size_t size) {
    static const char *const csv[] = {"", "", "trim: true", "escape: \\", "footer_rows: 1"};
    static const char *const fixed[] = {"widths: [4, 8, 12]", "{widths: [4, 8, 12], footer_rows: 1}", "widths: [1, 2]"};
    if (g_str_equal(format->name, "csv"))
        return csv[size % G_N_ELEMENTS(csv)];
    return g_str_equal(format->name, "fixed") ? fixed[size % G_N_ELEMENTS(fixed)] : "";
}

uint64_t fuzz_reader(const LgFormat *format, const uint8_t *data, size_t size) {
    const char *keys = source_keys(format, size);
    g_autoptr(LgYaml) source = lg_yaml_parse(keys, strlen(keys), "spec.yaml", NULL);
    LgTextReadOptions text = {0};
    if (!lg_keys_read(source, lg_text_read_keys, "a source", &text, NULL))
        g_error("a source does not take %s", keys);

    Memory memory = {{.ops = &memory_ops, .name = ""}, data};
    g_autoptr(LgObject) object = lg_object_new("input", LG_OBJECT_FILE);
    object->size = size;
    g_autoptr(LgPool) pool = lg_pool_new(256 << 20);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)lg_input_free);
    g_ptr_array_add(inputs, lg_input_new(&memory.store, object, "input"));

    size_t slice_bytes = size % 2 ? 1 << 16 : 64 + size / 4;
    LgReadRequest request = {inputs, .text = &text, .slice_bytes = slice_bytes, .n_threads = 1, .pool = pool};
    return count_rows(format, &request);
}
