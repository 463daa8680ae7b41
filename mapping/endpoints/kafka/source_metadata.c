#include "mapping/endpoints/kafka/source_metadata.h"

#include "mapping/endpoints/kafka/source_values.h"
#include "mapping/text/utf8.h"

typedef enum { KEY, TOPIC, PARTITION, OFFSET, TIMESTAMP, HEADERS, N_FIELDS } Field;
static const char *const names[] = {"key", "topic", "partition", "offset", "timestamp", "headers"};

static bool is_taken(const char *name) {
    for (size_t i = 0; i < N_FIELDS; i++)
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

LgSchema *lg_topic_metadata_schema(const LgSchema *values, const LgTopicSpec *spec, GPtrArray *notes) {
    LgSchema *schema = lg_schema_new();
    for (const LgField *field = values->fields; field < values->fields + values->count; field++) {
        if (!is_taken(field->name)) {
            lg_schema_add(schema, field->name, field->original, field->type);
            continue;
        }
        g_autoptr(GString) name = g_string_new(field->name);
        do
            g_string_prepend(name, "value_");
        while (lg_schema_find(values, name->str) >= 0);
        lg_schema_add(schema, name->str, name->str, field->type);
        g_ptr_array_add(notes, g_strdup_printf("the value's own \"%s\" is named %s", field->original, name->str));
    }
    const LgType text = {LG_TEXT};
    const LgType types[] = {{spec->has_text_key ? LG_TEXT : LG_BINARY},
                            text,
                            {LG_INT32},
                            {LG_INT64},
                            {LG_TIMESTAMP},
                            lg_type_map(text, text)};
    for (size_t i = 0; i < N_FIELDS; i++)
        lg_schema_add(schema, names[i], names[i], types[i]);
    return schema;
}

/* Kafka lets a name repeat, and its own clients then take the last. */
static bool is_overridden(const LgMessageFacts *facts, size_t header, GHashTable *last) {
    return facts->n_headers > 1 &&
           g_hash_table_lookup(last, facts->headers[2 * header].data) != &facts->headers[2 * header];
}

static uint32_t add_headers(LgColumn *pair, uint32_t at, const LgMessageFacts *facts, GHashTable *last, size_t row,
                            LgContext *context) {
    g_hash_table_remove_all(last);
    for (size_t i = 0; facts->n_headers > 1 && i < facts->n_headers; i++)
        g_hash_table_insert(last, (char *)facts->headers[2 * i].data, (LgView *)&facts->headers[2 * i]);
    for (size_t i = 0; i < facts->n_headers; i++) {
        LgView name = facts->headers[2 * i], value = facts->headers[2 * i + 1];
        if (is_overridden(facts, i, last))
            continue;
        if (lg_utf8_find_invalid(name.data, name.length) || lg_utf8_find_invalid(value.data, value.length)) {
            g_autofree char *shown = g_utf8_make_valid(name.data, name.length);
            lg_row_error(context, row, "the header \"%s\" is not UTF-8; to do without headers, exclude that field",
                         shown);
            continue;
        }
        ((LgView *)pair[0].values)[at] = name;
        ((LgView *)pair[1].values)[at] = (LgView){value.data, value.length};
        if (value.null)
            lg_bits_unset(pair[1].valid, at);
        at++;
    }
    return at;
}

static LgColumn headers_column(LgType type, const LgMessageFacts *facts, size_t n_rows, LgContext *context) {
    size_t n_entries = 0;
    for (size_t row = 0; row < n_rows; row++)
        n_entries += facts[row].n_headers;
    LgColumn column = lg_column_new(context, type, n_rows), *pair = lg_arena_new(&context->arena, LgColumn, 2);
    pair[0] = lg_column_new(context, (LgType){LG_TEXT}, n_entries);
    pair[1] = lg_column_new_nullable(context, (LgType){LG_TEXT}, n_entries);
    column.children = pair;
    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t row = 0, at = 0; row < n_rows; row++) {
        uint32_t end = facts[row].n_headers ? add_headers(pair, at, &facts[row], last, row, context) : at;
        ((LgSpan *)column.values)[row] = (LgSpan){at, end - at};
        at = end;
    }
    return column;
}

static LgColumn topic_column(const char *topic, LgContext *context) {
    LgColumn column = lg_column_new(context, (LgType){LG_TEXT}, 1);
    size_t length = strlen(topic);
    *(LgView *)column.values = (LgView){memcpy(lg_arena_take(&context->arena, length), topic, length), length};
    column.form = LG_CONSTANT;
    return column;
}

static LgColumn number_column(Field field, LgType type, int32_t partition, const LgMessageFacts *facts, size_t n_rows,
                              LgContext *context) {
    LgColumn column = lg_column_new(context, type, n_rows);
    int64_t *values = column.values;
    for (size_t row = 0; row < n_rows; row++) {
        if (field != TIMESTAMP)
            values[row] = field == OFFSET ? facts[row].offset : partition;
        else if (facts[row].time_ms < 0)
            lg_column_set_null(context, &column, row);
        else if (__builtin_mul_overflow(facts[row].time_ms, 1000, &values[row]))
            lg_row_error(context, row, "the message's timestamp is not in milliseconds; exclude that field");
    }
    return column;
}

void lg_topic_metadata_add(LgBatch *batch, const LgSchema *schema, const LgNeed *needs, const char *topic,
                           int32_t partition, const LgMessageFacts *facts, LgContext *context) {
    for (Field field = 0; field < N_FIELDS; field++) {
        LgType type = schema->fields[batch->n_columns].type;
        LgColumn column = !needs[batch->n_columns] ? (LgColumn){type, LG_ABSENT}
                          : field == KEY
                              ? lg_topic_bytes_column(context, type, &facts->key, sizeof *facts, batch->n_rows,
                                                      "the key is not UTF-8; set key_format: binary")
                          : field == TOPIC   ? topic_column(topic, context)
                          : field == HEADERS ? headers_column(type, facts, batch->n_rows, context)
                                             : number_column(field, type, partition, facts, batch->n_rows, context);
        lg_batch_append(context, batch, column);
    }
}
