/* Reads the actions in one file of the log. */
#include "mapping/endpoints/delta/log.h"

#include "mapping/endpoints/parallel.h"
#include "mapping/formats/json/print.h"
#include "mapping/formats/parquet/reader.h"

enum { MOST_JSON_BYTES = 1 << 30, SLICE_BYTES = 4 << 20 };

static gboolean parse_actions(const char *text, size_t length, json_t *actions, GError **error) {
    for (size_t at = 0; at < length;) {
        if (g_ascii_isspace(text[at])) {
            at++;
            continue;
        }
        json_error_t fault;
        json_t *action = json_loadb(text + at, length - at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &fault);
        if (!action)
            return lg_fail(error, LG_ERROR_DATA, "action %zu is damaged: %s", json_array_size(actions) + 1, fault.text);
        json_array_append_new(actions, action);
        at += fault.position;
    }
    return json_array_size(actions) || lg_fail(error, LG_ERROR_DATA, "the file is empty: its writer has not finished");
}

static gboolean read_json(const LgInput *input, LgSession *session, json_t *actions, GError **error) {
    size_t size = input->object->size;
    if (size > MOST_JSON_BYTES)
        return lg_fail(error, LG_ERROR_DATA, "%s: a JSON file of the log may be at most 1 GiB", input->path);
    g_autofree char *text = g_malloc(size + 1);
    if (size && !lg_input_read(input, 0, size, text, session->cancel, error))
        return FALSE;
    if (parse_actions(text, size, actions, error))
        return TRUE;
    g_prefix_error(error, "%s: ", input->path);
    return FALSE;
}

static json_t *value_of(const LgColumn *column, size_t entry, LgBuffer *scratch);

/* Leaves out NULL members, as a commit does. Typed statistics become text, which keeps every digit. */
static json_t *struct_of(const LgColumn *column, size_t entry, LgBuffer *scratch) {
    json_t *object = json_object();
    const LgColumn *statistics = NULL;
    for (size_t i = 0; i < column->type.members->count; i++) {
        const char *name = column->type.members->items[i].name;
        if (!lg_column_is_valid(&column->children[i], entry))
            continue;
        if (g_str_equal(name, "stats_parsed"))
            statistics = &column->children[i];
        else if (!g_str_equal(name, "partitionValues_parsed"))
            json_object_set_new(object, name, value_of(&column->children[i], entry, scratch));
    }
    scratch->length = 0;
    if (statistics && !json_object_get(object, "stats") &&
        lg_json_print(scratch, statistics, entry, LG_JSON_FOR_DISPLAY, NULL))
        json_object_set_new(object, "stats", json_stringn(scratch->data, scratch->length));
    return object;
}

static json_t *collection_of(const LgColumn *column, LgSpan span, LgBuffer *scratch) {
    json_t *collection = column->type.id == LG_LIST ? json_array() : json_object();
    for (size_t i = span.start; i < (size_t)span.start + span.count; i++) {
        json_auto_t *first = value_of(&column->children[0], i, scratch);
        if (column->type.id == LG_LIST)
            json_array_append(collection, first);
        else if (json_is_string(first))
            json_object_set_new(collection, json_string_value(first), value_of(&column->children[1], i, scratch));
    }
    return collection;
}

static json_t *value_of(const LgColumn *column, size_t entry, LgBuffer *scratch) {
    switch (lg_column_is_valid(column, entry) ? column->type.id : LG_NULL) {
    case LG_BOOLEAN:
        return json_boolean(((const int64_t *)column->values)[entry]);
    case LG_INT32:
    case LG_INT64:
        return json_integer(((const int64_t *)column->values)[entry]);
    case LG_TEXT:
    case LG_BINARY: {
        LgView view = ((const LgView *)column->values)[entry];
        return json_stringn(view.data, view.length);
    }
    case LG_STRUCT:
        return struct_of(column, ((const LgSpan *)column->values)[entry].start, scratch);
    case LG_LIST:
    case LG_MAP:
        return collection_of(column, ((const LgSpan *)column->values)[entry], scratch);
    default:
        return json_null();
    }
}

static void add_rows(const LgSchema *schema, LgContext *context, LgBatch *batch, json_t *actions) {
    g_auto(LgBuffer) scratch = {.pool = context->arena.pool};
    for (size_t i = 0; i < schema->count; i++) {
        if (batch->columns[i].form == LG_ABSENT)
            continue;
        const LgColumn *column = lg_batch_values(context, batch, i);
        for (size_t row = 0; row < batch->n_rows; row++)
            if (lg_column_is_valid(column, row))
                json_array_append_new(actions,
                                      json_pack("{so}", schema->fields[i].original, value_of(column, row, &scratch)));
    }
}

static gboolean read_rows(LgReader *reader, const LgInput *input, LgSession *session, json_t *actions, GError **error) {
    static const char *const kinds[] = {"add", "remove",         "metaData", "protocol",
                                        "txn", "domainMetadata", "sidecar",  NULL};
    g_autofree LgNeed *needs = g_new(LgNeed, reader->schema->count);
    for (size_t i = 0; i < reader->schema->count; i++)
        needs[i] = g_strv_contains(kinds, reader->schema->fields[i].original) ? LG_NEED_VALUES : LG_NEED_NOTHING;
    if ((reader->guessed && !reader->ops->settle_types(reader, error)) || !reader->ops->start(reader, needs, error))
        return FALSE;

    g_auto(LgContext) context;
    lg_context_init(&context, session->pool);
    LgSlice *slice = NULL;
    while (!context.stop && lg_check_cancel(session->cancel, &context.stop) &&
           reader->ops->next_slice(reader, &slice, &context.stop) && slice) {
        LgBatch batch = {0};
        while (!context.stop && reader->ops->next_batch(reader, slice, &context, &batch)) {
            if (context.row_errors->len)
                lg_context_stop(&context, LG_ERROR_DATA, "%s: %s", input->path,
                                g_array_index(context.row_errors, LgRowError, 0).message);
            if (!context.stop)
                add_rows(reader->schema, &context, &batch, actions);
            lg_arena_reset(&context.arena);
        }
        reader->ops->free_slice(slice);
    }
    if (!context.stop)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&context.stop));
    return FALSE;
}

static gboolean read_parquet(GPtrArray *inputs, LgSession *session, json_t *actions, GError **error) {
    LgReadRequest request = {.inputs = inputs,
                             .names = LG_NAMES_KEEP,
                             .slice_bytes = SLICE_BYTES,
                             .n_threads = 1,
                             .pool = session->pool,
                             .cancel = session->cancel};
    LgReader *reader = lg_parquet_reader_open(&request, error);
    if (!reader)
        return FALSE;
    gboolean is_read = read_rows(reader, inputs->pdata[0], session, actions, error);
    reader->ops->free(reader);
    return is_read;
}

json_t *lg_delta_actions_read(const LgDeltaTable *table, const LgObject *file, GError **error) {
    const char *in_log = g_strrstr(file->path, "_delta_log/");
    g_autofree char *shown = g_build_path("/", table->name, in_log ? in_log : file->path, NULL);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)lg_input_free);
    g_ptr_array_add(inputs, lg_input_new(table->store, file, shown));
    json_auto_t *actions = json_array();
    gboolean is_read = g_str_has_suffix(file->path, ".json")
                           ? read_json(inputs->pdata[0], table->session, actions, error)
                           : read_parquet(inputs, table->session, actions, error);
    return is_read ? json_incref(actions) : NULL;
}

static json_t *read_path(const LgDeltaTable *table, const char *path, GError **error) {
    g_autoptr(LgObject) file = lg_store_stat(table->store, path, table->session->cancel, error);
    return file ? lg_delta_actions_read(table, file, error) : NULL;
}

json_t *lg_delta_commit_read(const LgDeltaTable *table, int64_t version, GError **error) {
    g_autofree char *path = lg_delta_commit_path(table->root, version);
    return read_path(table, path, error);
}

typedef struct {
    const LgDeltaTable *table;
    GPtrArray *uris;
    json_t **actions;
} Sidecars;

static gboolean read_sidecar(size_t index, void *data, GError **error) {
    Sidecars *sidecars = data;
    /* Sidecars are always in the table's own folder for them, however the path is spelt. */
    g_autofree char *name = g_path_get_basename(sidecars->uris->pdata[index]);
    g_autofree char *uri = g_strconcat("_delta_log/_sidecars/", name, NULL);
    g_autofree char *path = lg_delta_resolve(sidecars->table, uri, error);
    return path && (sidecars->actions[index] = read_path(sidecars->table, path, error));
}

json_t *lg_delta_checkpoint_read(const LgDeltaTable *table, const LgObject *part, GError **error) {
    json_auto_t *actions = lg_delta_actions_read(table, part, error);
    if (!actions)
        return NULL;
    g_autoptr(GPtrArray) uris = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(actions); i++) {
        const char *uri = lg_delta_text(json_object_get(json_array_get(actions, i), "sidecar"), "path");
        if (uri)
            g_ptr_array_add(uris, (gpointer)uri);
    }
    g_autofree json_t **found = g_new0(json_t *, uris->len + 1);
    gboolean is_read = lg_in_parallel(uris->len, read_sidecar, &(Sidecars){table, uris, found}, table->session, error);
    for (guint i = 0; i < uris->len; i++) {
        json_array_extend(actions, found[i]);
        json_decref(found[i]);
    }
    return is_read ? json_incref(actions) : NULL;
}
