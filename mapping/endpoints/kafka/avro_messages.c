/* A run of sound messages of one version that needs no converting is decoded straight into columns. Any others are
 * rewritten one by one as datums of the common schema, which has every field, and decoded from those. */
#include "mapping/endpoints/kafka/avro_messages.h"

#include "mapping/column/widen.h"
#include "mapping/endpoints/kafka/avro_fit.h"
#include "mapping/endpoints/kafka/avro_versions.h"
#include "mapping/formats/avro/decode.h"
#include "mapping/formats/avro/encode.h"

/* A shorter run is not worth a batch of its own. */
enum { SHORTEST_RUN = 256 };

/* From one version to the common schema. */
typedef struct {
    const LgAvroVersion *version;
    LgAvroFit *fit; /* NULL if `fault` says why there is none. */
    char *fault;
    size_t *places; /* By own field: its place among the common ones. NULL if its columns cannot be used as they are. */
    LgNeed *all;
} Route;

struct LgAvroMessages {
    bool is_framed;
    GMutex lock; /* Over `versions` and `routes`. */
    LgAvroVersions *versions;
    GHashTable *routes;   /* By id. */
    LgType type;          /* Of a row. */
    LgAvroSchema *common; /* NULL if `failure` says why there is none. */
    GError *failure;
    const LgAvroVersion *first; /* Whose defaults apply, or NULL. */
};

static void free_route(gpointer data) {
    Route *route = data;
    g_clear_pointer(&route->fit, lg_avro_fit_free);
    g_free(route->fault);
    g_free(route->places);
    g_free(route->all);
    g_free(route);
}

LgAvroMessages *lg_avro_messages_open(const LgAvroSpec *spec, const LgConnection *connection, const char *topic,
                                      GCancellable *cancel, GError **error) {
    LgAvroVersions *versions = lg_avro_versions_open(spec, connection, topic, cancel, error);
    if (!versions)
        return NULL;
    LgAvroMessages *messages = g_new(LgAvroMessages, 1);
    *messages = (LgAvroMessages){!spec->schema, .versions = versions,
                                 .routes = g_hash_table_new_full(NULL, NULL, NULL, free_route)};
    g_mutex_init(&messages->lock);
    return messages;
}

void lg_avro_messages_free(LgAvroMessages *messages) {
    g_hash_table_unref(messages->routes);
    lg_avro_versions_free(messages->versions);
    g_clear_pointer(&messages->common, lg_avro_schema_free);
    g_clear_error(&messages->failure);
    g_mutex_clear(&messages->lock);
    g_free(messages);
}

/* False if the message has no value, or lacks the frame. */
static bool unframe(const LgAvroMessages *messages, LgView value, uint32_t *id, LgAvroDatums *datum) {
    *datum = (LgAvroDatums){lg_cursor(value.data, value.length), 1};
    *id = 0;
    if (value.null || !messages->is_framed)
        return !value.null;
    uint8_t magic = lg_cursor_byte(&datum->bytes);
    *id = GUINT32_SWAP_LE_BE((uint32_t)lg_cursor_little(&datum->bytes, sizeof *id));
    return !magic && !datum->bytes.failed;
}

gboolean lg_avro_messages_meet(LgAvroMessages *messages, LgView value, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&messages->lock);
    uint32_t id;
    LgAvroDatums datum;
    return !unframe(messages, value, &id, &datum) || lg_avro_versions_get(messages->versions, id, error);
}

LgSchema *lg_avro_messages_settle(LgAvroMessages *messages, LgNameMode names) {
    const GPtrArray *usable = messages->versions->usable;
    g_hash_table_remove_all(messages->routes);
    g_clear_pointer(&messages->common, lg_avro_schema_free);
    g_clear_error(&messages->failure);
    messages->first = usable->len ? usable->pdata[0] : NULL;
    messages->type = lg_type_struct(&(LgMember){NULL}, 0);
    for (guint i = 0; i < usable->len; i++)
        messages->type = lg_avro_version_merge(messages->type, usable->pdata[i]);

    LgSchema *fields = lg_avro_fields_of(messages->type, names);
    g_autoptr(GPtrArray) renamed = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *json = lg_avro_record_print(messages->type.members, renamed);
    messages->common = lg_avro_schema_parse(json, strlen(json), &messages->failure);
    return fields;
}

static size_t *find_places(const LgAvroMessages *messages, LgType own, const LgAvroSchema *presets) {
    g_autofree size_t *places = g_new(size_t, own.members->count + 1);
    for (size_t i = 0; i < own.members->count; i++) {
        places[i] = lg_type_find_member(messages->type, own, i);
        if (!lg_type_equal(messages->type.members->items[places[i]].type, own.members->items[i].type))
            return NULL;
    }
    size_t position = 0;
    if (presets)
        LG_AVRO_EACH_MEMBER (field, presets->nodes)
            if (lg_type_find_member(own, presets->nodes->type, position++) < 0 && field->preset &&
                !json_is_null(field->preset))
                return NULL;
    return g_steal_pointer(&places);
}

static Route *route_new(const LgAvroMessages *messages, const LgAvroVersion *version, LgPool *pool) {
    Route *route = g_new(Route, 1);
    *route = (Route){version, .fault = g_strdup(version->fault)};
    if (!version->program)
        return route;
    /* A schema from outside the subject may be of another kind of record. */
    const LgAvroSchema *presets = version->number && messages->first->number ? messages->first->program : NULL;
    g_autoptr(GError) failure = NULL;
    if (!(route->fit = lg_avro_fit_new(version->fields, messages->common, presets, NULL, pool, &failure))) {
        route->fault = g_strdup_printf("schema %u is at odds with a newer one: %s", version->id, failure->message);
        return route;
    }
    route->places = find_places(messages, version->program->nodes->type, presets);
    route->all = g_new(LgNeed, version->fields->count + 1);
    for (size_t i = 0; i < version->fields->count; i++)
        route->all[i] = LG_NEED_VALUES;
    return route;
}

/* NULL once it has stopped the context. */
static const Route *find_route(LgAvroMessages *messages, uint32_t id, LgContext *context) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&messages->lock);
    Route *route = g_hash_table_lookup(messages->routes, GUINT_TO_POINTER(id));
    if (route)
        return route;
    g_autoptr(GError) failure = NULL;
    const LgAvroVersion *version = lg_avro_versions_get(messages->versions, id, &failure);
    if (!version) {
        lg_context_stop(context, failure->code, "%s", failure->message);
    } else if (version->program &&
               (!messages->first || !lg_type_equal(lg_avro_version_merge(messages->type, version), messages->type))) {
        lg_context_stop(context, LG_ERROR_WIDEN, "schema %u has fields or types that earlier ones lack", id);
    } else {
        route = route_new(messages, version, context->arena.pool);
        g_hash_table_insert(messages->routes, GUINT_TO_POINTER(id), route);
    }
    return route;
}

/* Gives no rows unless the first messages are a run that is worth it. */
static LgBatch decode_run(LgAvroMessages *messages, const LgView *values, size_t count, const LgNeed *needs,
                          LgContext *context) {
    uint32_t id, next_id;
    LgAvroDatums datum;
    const Route *route = unframe(messages, *values, &id, &datum) ? find_route(messages, id, context) : NULL;
    if (!route || !route->places)
        return (LgBatch){0};
    size_t n_own = route->version->fields->count;
    LgNeed *own_needs = lg_arena_new(&context->arena, LgNeed, n_own + 1);
    for (size_t i = 0; i < n_own; i++)
        own_needs[i] = needs[route->places[i]];
    LgAvroDecoder *decoder = lg_avro_decoder_new(route->version->program, own_needs, context);
    for (size_t row = 0; row < count; row++) {
        if (!unframe(messages, values[row], &next_id, &datum) || next_id != id) {
            if (row < SHORTEST_RUN)
                return (LgBatch){0};
            break;
        }
        if (!lg_avro_decode(decoder, &datum, NULL))
            return (LgBatch){0};
        if (datum.n_datums)
            break;
    }

    const LgMembers *fields = messages->type.members;
    LgBatch own = lg_avro_decoder_finish(decoder);
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, fields->count);
    for (size_t i = 0; i < fields->count; i++)
        columns[i] = lg_column_null_constant(context, fields->items[i].type);
    for (size_t i = 0; i < n_own; i++)
        columns[route->places[i]] = own.columns[i];
    return (LgBatch){own.n_rows, fields->count, columns};
}

/* Appends a message as a datum of the common schema, or fails row 0 of `scratch`, or stops it. */
static void rewrite(LgAvroMessages *messages, LgView value, LgContext *scratch, LgBuffer *out) {
    uint32_t id;
    LgAvroDatums datum;
    if (!unframe(messages, value, &id, &datum)) {
        lg_row_error(scratch, 0, "the message does not begin with a schema's id; for plain Avro, give schema");
        return;
    }
    const Route *route = find_route(messages, id, scratch);
    if (route && route->fault)
        lg_row_error(scratch, 0, "%s", route->fault);
    if (!route || route->fault)
        return;
    g_autoptr(GError) failure = NULL;
    LgAvroDecoder *decoder = lg_avro_decoder_new(route->version->program, route->all, scratch);
    if (!lg_avro_decode(decoder, &datum, &failure)) {
        lg_row_error(scratch, 0, "%s", failure->message);
        return;
    }
    LgBatch batch = lg_avro_decoder_finish(decoder);
    lg_avro_fit_put(route->fit, scratch, lg_avro_fit_convert(route->fit, scratch, &batch), 0, out);
}

static LgBatch decode_each(LgAvroMessages *messages, const LgView *values, size_t count, const LgNeed *needs,
                           LgContext *context) {
    LgAvroDecoder *decoder = lg_avro_decoder_new(messages->common, needs, context);
    g_auto(LgBuffer) bytes = {context->arena.pool};
    g_auto(LgContext) scratch;
    lg_context_init(&scratch, context->arena.pool);
    for (size_t row = 0; row < count; row++) {
        lg_arena_reset(&scratch.arena);
        bytes.length = 0;
        lg_buffer_reserve(&bytes, messages->type.members->count);
        if (!values[row].null)
            rewrite(messages, values[row], &scratch, &bytes);
        if (values[row].null || scratch.row_errors->len) /* A zero is a NULL in any field of the common schema. */
            memset(bytes.data, 0, bytes.length = messages->type.members->count);

        char *kept = memcpy(lg_arena_take(&context->arena, bytes.length + 1), bytes.data, bytes.length);
        LgAvroDatums datum = {lg_cursor(kept, bytes.length), 1};
        if (scratch.stop || !lg_avro_decode(decoder, &datum, &scratch.stop)) {
            lg_context_stop(context, scratch.stop->code, "%s", scratch.stop->message);
            return (LgBatch){0};
        }
        if (datum.n_datums)
            break;
        if (scratch.row_errors->len) {
            lg_row_error(context, row, "%s", g_array_index(scratch.row_errors, LgRowError, 0).message);
            lg_context_forget_row_errors(&scratch);
        }
    }
    return lg_avro_decoder_finish(decoder);
}

LgBatch lg_avro_messages_decode(LgAvroMessages *messages, const LgView *values, size_t count, const LgNeed *needs,
                                LgContext *context) {
    count = MIN(count, LG_BATCH_ROWS);
    if (messages->failure) {
        lg_context_stop(context, LG_ERROR_DATA, "with the fields of all its versions, %s", messages->failure->message);
        return (LgBatch){0};
    }
    LgBatch batch = decode_run(messages, values, count, needs, context);
    return batch.n_rows || context->stop ? batch : decode_each(messages, values, count, needs, context);
}
