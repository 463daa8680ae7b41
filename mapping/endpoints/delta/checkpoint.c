#include "mapping/endpoints/delta/checkpoint.h"

#include "common/log.h"
#include "mapping/endpoints/delta/log.h"
#include "mapping/formats/writer.h"

enum { DEFAULT_INTERVAL = 10, BATCHES_PER_GROUP = 32 };

#define STRINGS "map<text,text>"
#define FILE_MEMBERS                                                                                                   \
    "path:text,partitionValues:" STRINGS ",size:int64,dataChange:boolean,tags:" STRINGS                                \
    ",deletionVector:struct<storageType:text,pathOrInlineDv:text,offset:int32,sizeInBytes:int32,cardinality:int64>"    \
    ",baseRowId:int64,defaultRowCommitVersion:int64"

static const struct {
    const char *name, *type;
} kinds[] = {
    {"protocol",
     "struct<minReaderVersion:int32,minWriterVersion:int32,readerFeatures:list<text>,writerFeatures:list<text>>"},
    {"metaData", "struct<id:text,name:text,description:text,format:struct<provider:text,options:" STRINGS
                 ">,schemaString:text,partitionColumns:list<text>,configuration:" STRINGS ",createdTime:int64>"},
    {"txn", "struct<appId:text,version:int64,lastUpdated:int64>"},
    {"domainMetadata", "struct<domain:text,configuration:text,removed:boolean>"},
    {"add", "struct<" FILE_MEMBERS ",modificationTime:int64,stats:text,clusteringProvider:text>"},
    {"remove", "struct<" FILE_MEMBERS ",deletionTimestamp:int64,extendedFileMetadata:boolean>"},
};

typedef enum { PROTOCOL, METADATA, TRANSACTION, DOMAIN, ADD, REMOVE } Kind;

typedef struct {
    Kind kind;
    const json_t *body;
} Row;

bool lg_delta_checkpoint_is_due(const json_t *metadata, int64_t version) {
    const char *text = lg_delta_text(json_object_get(metadata, "configuration"), "delta.checkpointInterval");
    gint64 interval;
    if (!text || !g_ascii_string_to_signed(text, 10, 1, G_MAXINT64, &interval, NULL))
        interval = DEFAULT_INTERVAL;
    return version > 0 && version % interval == 0;
}

/* Milliseconds since 1970 before which a tombstone has expired. All are kept if the table's setting is not plain. */
static int64_t tombstone_horizon(const LgDeltaSnapshot *snapshot) {
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {{"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", 86400}, {"week", 604800}};
    const char *setting = lg_delta_property(snapshot, "delta.deletedFileRetentionDuration");
    g_auto(GStrv) words = g_regex_split_simple("^\\s*(?:interval\\s+)?([0-9]{1,9})\\s+([a-z]+?)s?\\s*$",
                                               setting ? setting : "1 week", G_REGEX_CASELESS, 0);
    for (size_t i = 0; g_strv_length(words) > 2 && i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(words[2], units[i].name) == 0)
            return g_get_real_time() / 1000 - g_ascii_strtoll(words[1], NULL, 10) * units[i].seconds * 1000;
    return INT64_MIN;
}

static void add_row(GArray *rows, Kind kind, const json_t *body) {
    g_array_append_vals(rows, &(Row){kind, body}, 1);
}

static GArray *rows_of(LgDeltaSnapshot *snapshot) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    add_row(rows, PROTOCOL, snapshot->protocol);
    add_row(rows, METADATA, snapshot->metadata);
    const char *key;
    json_t *body;
    json_object_foreach(snapshot->transactions, key, body) add_row(rows, TRANSACTION, body);
    json_object_foreach(snapshot->domains, key, body) add_row(rows, DOMAIN, body);
    for (guint i = 0; i < snapshot->files->len; i++) {
        body = ((LgDeltaFile *)snapshot->files->pdata[i])->add;
        json_object_set_new(body, "dataChange", json_false());
        add_row(rows, ADD, body);
    }
    int64_t horizon = tombstone_horizon(snapshot);
    json_object_foreach(snapshot->tombstones, key, body) {
        json_object_set_new(body, "dataChange", json_false());
        if (lg_delta_number(body, "deletionTimestamp") >= horizon)
            add_row(rows, REMOVE, body);
    }
    return rows;
}

static bool suits(LgType type, const json_t *value) {
    switch (type.id) {
    case LG_BOOLEAN:
        return json_is_boolean(value);
    case LG_TEXT:
        return json_is_string(value);
    case LG_LIST:
        return json_is_array(value);
    case LG_MAP:
    case LG_STRUCT:
        return json_is_object(value);
    default:
        return json_is_integer(value);
    }
}

/* Appends to `entries` what one member of a nested value holds. `made` keeps a map's keys alive. */
static void add_entries(LgType type, size_t member, const json_t *value, GPtrArray *entries, json_t *made) {
    if (type.id == LG_STRUCT)
        g_ptr_array_add(entries, json_object_get(value, type.members->items[member].name));
    for (size_t i = 0; i < json_array_size(value); i++)
        g_ptr_array_add(entries, json_array_get(value, i));
    if (type.id != LG_MAP)
        return;
    const char *key;
    json_t *entry;
    json_object_foreach((json_t *)value, key, entry) {
        if (member == 0)
            json_array_append_new(made, entry = json_string(key));
        g_ptr_array_add(entries, entry);
    }
}

static LgView copy_text(LgContext *context, const json_t *value) {
    size_t length = json_string_length(value);
    return (LgView){memcpy(lg_arena_take(&context->arena, length + 1), json_string_value(value), length), length};
}

/* A value that is missing, or of another type, is NULL. */
static LgColumn column_of(LgContext *context, LgType type, const GPtrArray *values) {
    LgColumn column = lg_column_new_nullable(context, type, values->len);
    uint32_t n_entries = 0;
    for (guint i = 0; i < values->len; i++) {
        const json_t *value = values->pdata[i];
        if (!suits(type, value)) {
            lg_column_set_null(context, &column, i);
        } else if (type.id == LG_TEXT) {
            ((LgView *)column.values)[i] = copy_text(context, value);
        } else if (lg_type_is_nested(type)) {
            uint32_t count = type.id == LG_STRUCT ? 1 : json_array_size(value) + json_object_size(value);
            ((LgSpan *)column.values)[i] = (LgSpan){n_entries, count};
            n_entries += count;
        } else {
            ((int64_t *)column.values)[i] = type.id == LG_BOOLEAN ? json_is_true(value) : json_integer_value(value);
        }
    }
    if (!lg_type_is_nested(type))
        return column;

    LgColumn *children = lg_arena_new(&context->arena, LgColumn, type.members->count);
    for (size_t member = 0; member < type.members->count; member++) {
        g_autoptr(GPtrArray) entries = g_ptr_array_sized_new(n_entries);
        json_auto_t *made = json_array();
        for (guint i = 0; i < values->len; i++)
            if (lg_column_is_valid(&column, i))
                add_entries(type, member, values->pdata[i], entries, made);
        children[member] = column_of(context, type.members->items[member].type, entries);
    }
    column.children = children;
    return column;
}

static LgBatch batch_of(LgContext *context, const LgSchema *schema, const Row *rows, size_t n_rows) {
    LgBatch batch = {n_rows, schema->count, lg_arena_new(&context->arena, LgColumn, schema->count)};
    for (size_t kind = 0; kind < schema->count; kind++) {
        g_autoptr(GPtrArray) bodies = g_ptr_array_sized_new(n_rows);
        for (size_t i = 0; i < n_rows; i++)
            g_ptr_array_add(bodies, rows[i].kind == kind ? (gpointer)rows[i].body : NULL);
        batch.columns[kind] = column_of(context, schema->fields[kind].type, bodies);
    }
    return batch;
}

typedef struct {
    LgSink base;
    GPtrArray *content;
} Collector;

static gboolean collect(LgSink *self, GBytes *bytes, GError **error) {
    g_ptr_array_add(((Collector *)self)->content, g_bytes_ref(bytes));
    return TRUE;
}

static gboolean write_rows(LgWriter *writer, const LgWriteRequest *request, const GArray *rows, LgSink *sink,
                           GError **error) {
    g_auto(LgContext) context;
    lg_context_init(&context, request->pool);
    LgEncoder *encoder = writer->ops->new_encoder(writer);
    for (size_t done = 0, n_batches = 0; !context.stop && done < rows->len;) {
        LgBatch batch =
            batch_of(&context, request->schema, &g_array_index(rows, Row, done), MIN(rows->len - done, LG_BATCH_ROWS));
        done += batch.n_rows;
        writer->ops->encode(encoder, &context, &batch);
        if (!context.stop && (++n_batches % BATCHES_PER_GROUP == 0 || done == rows->len)) {
            LgPart *part = writer->ops->finish_part(encoder);
            writer->ops->write_part(writer, part, sink, &context.stop);
            writer->ops->free_part(part);
        }
        lg_arena_reset(&context.arena);
    }
    writer->ops->free_encoder(encoder);
    if (!context.stop)
        return writer->ops->finish(writer, sink, error);
    g_propagate_error(error, g_steal_pointer(&context.stop));
    return FALSE;
}

static gboolean encode(const GArray *rows, LgPool *pool, GPtrArray *content, GError **error) {
    g_autoptr(LgSchema) schema = lg_schema_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        LgType type;
        if (!lg_type_parse(kinds[i].type, &type, error))
            return FALSE;
        lg_schema_add(schema, kinds[i].name, kinds[i].name, type);
    }
    LgWriteRequest request = {.schema = schema, .codec = LG_CODEC_DEFAULT, .pool = pool};
    LgWriter *writer = lg_parquet_writer_open(&request, error);
    if (!writer)
        return FALSE;
    Collector collector = {{collect}, content};
    gboolean is_written = write_rows(writer, &request, rows, &collector.base, error);
    writer->ops->free(writer);
    return is_written;
}

static gboolean put(const LgDeltaTable *table, const char *name, GPtrArray *content, LgCondition condition,
                    GError **error) {
    g_autofree char *path = lg_delta_log_path(table->root, name);
    g_autoptr(LgObject) stored =
        lg_store_put(table->store, path, content, &(LgCommit){condition}, table->session->cancel, error);
    return stored != NULL;
}

static gboolean write_checkpoint(const LgDeltaTable *table, int64_t version, GError **error) {
    g_autoptr(LgDeltaSnapshot) snapshot = lg_delta_snapshot_open(table, version, error);
    if (!snapshot)
        return FALSE;
    g_autoptr(GArray) rows = rows_of(snapshot);
    g_autoptr(GPtrArray) content = lg_content_new(NULL);
    g_autofree char *name = g_strdup_printf("%020" G_GINT64_FORMAT ".checkpoint.parquet", version);
    if (!encode(rows, table->session->pool, content, error) ||
        !put(table, name, content, (LgCondition){.absent = true}, error))
        return FALSE;

    char *text = g_strdup_printf("{\"version\":%" G_GINT64_FORMAT ",\"size\":%u}\n", version, rows->len);
    g_autoptr(GPtrArray) hint = lg_content_new(g_bytes_new_take(text, strlen(text)));
    return put(table, "_last_checkpoint", hint, (LgCondition){0}, error);
}

void lg_delta_checkpoint_write(const LgDeltaTable *table, int64_t version) {
    g_autoptr(GError) error = NULL;
    if (!write_checkpoint(table, version, &error) && !lg_error_is(error, LG_ERROR_EXISTS))
        lg_log(LG_LOG_WARNING, "%s: version %" G_GINT64_FORMAT " is committed, but has no checkpoint: %s", table->name,
               version, error->message);
}
