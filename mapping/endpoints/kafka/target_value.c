#include "mapping/endpoints/kafka/target_value.h"

#include "common/log.h"
#include "mapping/endpoints/kafka/avro_fit.h"
#include "mapping/formats/avro/encode.h"
#include "mapping/formats/json/print.h"

struct LgPayloads {
    const LgTopicTargetSpec *spec;
    LgSchema *fields;  /* Those of the target's columns that go into the value. */
    size_t *positions; /* Of each among the columns. */

    LgBuffer leads;      /* JSON: what comes before each field's value, end to end. */
    size_t *lead_starts; /* By field, and then the end. */

    LgAvroSchema *program;
    LgAvroFit *fit;
    LgRegistry *registry; /* NULL unless the values are framed. */
    char *subject;
    LgRegistered *picked; /* NULL if the subject has no version. */
    char *own_schema;     /* Then the one to register, until that is done. */
    uint32_t id;
};

/* A field that addresses the message is in its value too, if the value has a place for it. */
static void choose_fields(LgPayloads *values, const LgEnvelope *envelope) {
    const LgSchema *columns = envelope->shape->stored;
    values->positions = g_new(size_t, columns->count + 1);
    for (size_t i = 0; i < columns->count; i++) {
        const LgField *field = &columns->fields[i];
        bool has_place = values->program ? lg_avro_fit_find(values->program, field) >= 0
                                         : values->spec->format == LG_MESSAGES_JSON || columns->count == 1;
        if (has_place || !lg_envelope_takes(envelope, i)) {
            values->positions[values->fields->count] = i;
            lg_schema_add(values->fields, field->name, field->original, field->type);
        }
    }
}

static gboolean open_whole(const LgPayloads *values, GError **error) {
    const LgSchema *fields = values->fields;
    const LgYaml *node = values->spec->base.node;
    const char *format = lg_message_format_names[values->spec->format];
    if (fields->count != 1)
        return lg_yaml_fail(node, error, "a %s message holds one field, not %zu; name it in columns", format,
                            fields->count);
    LgType type = fields->fields->type;
    return type.id == LG_TEXT || type.id == LG_NULL ||
           (type.id == LG_BINARY && values->spec->format == LG_MESSAGES_BINARY) ||
           lg_fail(error, LG_ERROR_TYPE, "a %s message cannot hold \"%s\", which is %s; make it text in columns",
                   format, fields->fields->name, lg_type_name(type).text);
}

static void open_json(LgPayloads *values) {
    values->lead_starts = g_new0(size_t, values->fields->count + 1);
    for (size_t i = 0; i < values->fields->count; i++) {
        lg_json_print_lead(&values->leads, i, values->fields->fields[i].name);
        values->lead_starts[i + 1] = values->leads.length;
    }
}

static gboolean make_schema(LgPayloads *values, const LgSchema *columns, const LgSession *session, GError **error) {
    g_autoptr(GPtrArray) renamed = g_ptr_array_new_with_free_func(g_free);
    values->own_schema = lg_avro_schema_print(columns, renamed);
    return lg_avro_report_renamed(renamed, session->keeps_names, error) &&
           (values->program = lg_avro_schema_parse(values->own_schema, strlen(values->own_schema), error));
}

static gboolean find_schema(LgPayloads *values, const LgEnvelope *envelope, const LgSession *session, GError **error) {
    const LgAvroSpec *avro = &values->spec->avro;
    if (avro->schema)
        return (values->program = lg_avro_spec_compile(avro, error)) != NULL;
    values->registry = lg_registry_new(values->spec->base.place.location.connection, session->cancel);
    values->subject = lg_avro_spec_subject(avro, envelope->topic);
    if (!lg_avro_spec_pick(avro, values->registry, values->subject, &values->picked, error))
        return FALSE;
    if (!values->picked)
        return make_schema(values, envelope->shape->stored, session, error);
    values->id = values->picked->id;
    return (values->program = lg_avro_compile_registered(values->picked, error)) != NULL;
}

static gboolean open_avro(LgPayloads *values, const LgSession *session, GError **error) {
    values->fit =
        lg_avro_fit_new(values->fields, values->program, values->program, session->zone, session->pool, error);
    if (!values->fit && values->picked)
        g_prefix_error(error, "version %u of the subject %s: ", values->picked->version, values->subject);
    if (!values->fit)
        lg_yaml_prefix_error(values->spec->base.node, error);
    return values->fit != NULL;
}

static gboolean open_format(LgPayloads *values, const LgEnvelope *envelope, const LgSession *session, GError **error) {
    LgMessageFormat format = values->spec->format;
    if (format == LG_MESSAGES_AVRO && !find_schema(values, envelope, session, error))
        return FALSE;
    choose_fields(values, envelope);
    if (format == LG_MESSAGES_JSON)
        open_json(values);
    if (format == LG_MESSAGES_JSON || !envelope->shape->incoming->count) /* An empty source has no rows to suit. */
        return TRUE;
    return format == LG_MESSAGES_AVRO ? open_avro(values, session, error) : open_whole(values, error);
}

LgPayloads *lg_payloads_open(const LgTopicTargetSpec *spec, const LgEnvelope *envelope, LgSession *session,
                             GError **error) {
    LgPayloads *values = g_new(LgPayloads, 1);
    *values = (LgPayloads){spec, lg_schema_new(), .leads.pool = session->pool};
    if (!open_format(values, envelope, session, error))
        g_clear_pointer(&values, lg_payloads_free);
    return values;
}

const LgColumn *lg_payloads_prepare(const LgPayloads *values, LgContext *context, const LgBatch *batch) {
    LgBatch own = {batch->n_rows, values->fields->count, lg_arena_new(&context->arena, LgColumn, values->fields->count),
                   batch->origins};
    for (size_t i = 0; i < own.n_columns; i++)
        own.columns[i] = batch->columns[values->positions[i]];
    if (values->fit)
        return lg_avro_fit_convert(values->fit, context, &own);
    for (size_t i = 0; i < own.n_columns; i++)
        lg_batch_values(context, &own, i);
    return own.columns;
}

static void print_object(const LgPayloads *values, LgContext *context, const LgColumn *columns, size_t row,
                         LgBuffer *out) {
    const size_t *starts = values->lead_starts;
    lg_buffer_append_byte(out, '{');
    for (size_t i = 0; i < values->fields->count; i++) {
        g_autoptr(GError) failure = NULL;
        lg_buffer_append(out, values->leads.data + starts[i], starts[i + 1] - starts[i]);
        if (!lg_json_print(out, &columns[i], row, LG_JSON_EXACT, &failure))
            lg_row_error(context, row, "field \"%s\": %s", values->fields->fields[i].name, failure->message);
    }
    lg_buffer_append_byte(out, '}');
}

bool lg_payloads_print(const LgPayloads *values, LgContext *context, const LgColumn *columns, size_t row,
                       LgBuffer *out) {
    if (values->spec->format == LG_MESSAGES_JSON) {
        print_object(values, context, columns, row, out);
    } else if (values->spec->format == LG_MESSAGES_AVRO) {
        lg_buffer_append(out, (char[LG_AVRO_FRAME_LENGTH]){0}, values->registry ? LG_AVRO_FRAME_LENGTH : 0);
        lg_avro_fit_put(values->fit, context, columns, row, out);
    } else {
        if (columns->type.id == LG_NULL || !lg_column_is_valid(columns, row))
            return false;
        LgView view = ((const LgView *)columns->values)[row];
        lg_buffer_append(out, view.data, view.length);
    }
    return true;
}

gboolean lg_payloads_seal(LgPayloads *values, char *value, GError **error) {
    if (values->own_schema) {
        if (!lg_registry_register(values->registry, values->subject, values->own_schema, &values->id, error))
            return FALSE;
        lg_log(LG_LOG_INFO, "registered schema %u under the subject %s", values->id, values->subject);
        g_clear_pointer(&values->own_schema, g_free);
    }
    if (values->registry)
        memcpy(value + 1, &(uint32_t){GUINT32_TO_BE(values->id)}, sizeof values->id);
    return TRUE;
}

void lg_payloads_describe(const LgPayloads *values, FILE *out) {
    if (values->picked)
        fprintf(out, "schema     %s, version %u, id %u\n  %s\n", values->subject, values->picked->version, values->id,
                values->picked->text);
    else if (values->own_schema)
        fprintf(out, "schema     %s (will be registered)\n  %s\n", values->subject, values->own_schema);
    else if (values->program)
        fprintf(out, "schema     from the spec\n  %s\n", values->spec->avro.schema->text);
}

void lg_payloads_free(LgPayloads *values) {
    g_clear_pointer(&values->fit, lg_avro_fit_free);
    g_clear_pointer(&values->program, lg_avro_schema_free);
    g_clear_pointer(&values->picked, lg_registered_free);
    g_clear_pointer(&values->registry, lg_registry_free);
    lg_schema_free(values->fields);
    lg_buffer_clear(&values->leads);
    g_free(values->lead_starts);
    g_free(values->positions);
    g_free(values->subject);
    g_free(values->own_schema);
    g_free(values);
}
