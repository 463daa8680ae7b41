#include "mapping/endpoints/delta/log.h"

#define PHYSICAL_NAME "delta.columnMapping.physicalName"
#define COLUMN_ID "delta.columnMapping.id"
#define MAX_COLUMN_ID "delta.columnMapping.maxColumnId"

static const struct {
    const char *name;
    LgType type;
} primitives[] = {
    {"string", {LG_TEXT}},   {"long", {LG_INT64}},          {"integer", {LG_INT32}},
    {"short", {LG_INT16}},   {"byte", {LG_INT8}},           {"float", {LG_FLOAT}},
    {"double", {LG_DOUBLE}}, {"boolean", {LG_BOOLEAN}},     {"binary", {LG_BINARY}},
    {"date", {LG_DATE}},     {"timestamp", {LG_TIMESTAMP}}, {"timestamp_ntz", {LG_TIMESTAMP, .local = true}},
    {"void", {LG_NULL}},
};

typedef struct {
    LgDeltaMapping mapping;
    size_t n_fields;
    GError **error;
} Parser;

static gboolean fail_schema(GError **error, const char *name, const char *what) {
    return lg_fail(error, LG_ERROR_DATA, "the table's schema is damaged: \"%s\" %s", name, what);
}

static LgType nested_type(LgTypeId id, const LgDeltaField *field, bool is_physical) {
    g_autofree LgMember *items = g_new(LgMember, field->n_members + 1);
    for (size_t i = 0; i < field->n_members; i++) {
        const LgDeltaField *member = &field->members[i];
        items[i] = is_physical ? (LgMember){member->physical_name, lg_delta_physical_type(member)}
                               : (LgMember){member->name, member->type};
    }
    return lg_type_nested(id, items, field->n_members);
}

LgType lg_delta_physical_type(const LgDeltaField *field) {
    return lg_type_is_nested(field->type) ? nested_type(field->type.id, field, true) : field->type;
}

static void make_members(LgDeltaField *field, size_t count) {
    field->members = g_new0(LgDeltaField, count);
    field->n_members = count;
}

static LgDeltaField plain_member(const char *name, bool nullable, LgTypeId id) {
    return (LgDeltaField){.name = name, .physical_name = name, .id = -1, .type = {id}, .nullable = nullable};
}

static gboolean parse_primitive(const char *name, LgDeltaField *field, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
        if (g_str_equal(primitives[i].name, name)) {
            field->type = primitives[i].type;
            return TRUE;
        }
    if (g_str_equal(name, "variant")) {
        make_members(field, 2);
        field->members[0] = plain_member("metadata", false, LG_BINARY);
        field->members[1] = plain_member("value", false, LG_BINARY);
        field->type = nested_type(LG_STRUCT, field, false);
        field->is_variant = true;
        return TRUE;
    }
    return (g_str_has_prefix(name, "decimal(") && lg_type_parse(name, &field->type, NULL)) ||
           lg_fail(error, LG_ERROR_UNSUPPORTED, "column \"%s\" has the Delta type %s, which lakegate lacks",
                   field->name, name);
}

static gboolean parse_type(Parser *parser, const json_t *type, unsigned depth, LgDeltaField *field);

static gboolean parse_field(Parser *parser, const json_t *json, unsigned depth, LgDeltaField *field) {
    *field = plain_member(lg_delta_text(json, "name"), !json_is_false(json_object_get(json, "nullable")), LG_NULL);
    field->metadata = json_object_get(json, "metadata");
    if (parser->mapping != LG_DELTA_UNMAPPED) {
        field->physical_name = lg_delta_text(field->metadata, PHYSICAL_NAME);
        field->id = lg_delta_number(field->metadata, COLUMN_ID);
        if (!field->physical_name || !json_is_integer(json_object_get(field->metadata, COLUMN_ID)))
            return fail_schema(parser->error, field->name, "lacks the name or id that column mapping needs");
    }
    return parse_type(parser, json_object_get(json, "type"), depth, field);
}

static gboolean parse_fields(Parser *parser, const json_t *fields, unsigned depth, LgDeltaField *parent) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    make_members(parent, json_array_size(fields));
    for (size_t i = 0; i < parent->n_members; i++) {
        const char *name = lg_delta_text(json_array_get(fields, i), "name");
        if (!name)
            return fail_schema(parser->error, parent->name, "has a field with no name");
        if (!g_hash_table_add(names, g_utf8_strdown(name, -1)))
            return fail_schema(parser->error, name, "is there twice, case aside");
        if (!parse_field(parser, json_array_get(fields, i), depth, &parent->members[i]))
            return FALSE;
    }
    return TRUE;
}

static gboolean parse_type(Parser *parser, const json_t *type, unsigned depth, LgDeltaField *field) {
    if (depth >= LG_MAX_NESTING || ++parser->n_fields > LG_MAX_FIELDS)
        return lg_fail(parser->error, LG_ERROR_DATA, "the table has more than %d fields, or %d levels of them",
                       LG_MAX_FIELDS, LG_MAX_NESTING);
    if (json_is_string(type))
        return parse_primitive(json_string_value(type), field, parser->error);

    const char *kind = lg_delta_text(type, "type");
    LgTypeId id = LG_STRUCT;
    gboolean is_parsed;
    if (g_strcmp0(kind, "struct") == 0) {
        is_parsed = parse_fields(parser, json_object_get(type, "fields"), depth + 1, field);
    } else if (g_strcmp0(kind, "array") == 0) {
        id = LG_LIST;
        make_members(field, 1);
        field->members[0] = plain_member("element", !json_is_false(json_object_get(type, "containsNull")), LG_NULL);
        is_parsed = parse_type(parser, json_object_get(type, "elementType"), depth + 1, &field->members[0]);
    } else if (g_strcmp0(kind, "map") == 0) {
        id = LG_MAP;
        make_members(field, 2);
        field->members[0] = plain_member("key", false, LG_NULL);
        field->members[1] = plain_member("value", !json_is_false(json_object_get(type, "valueContainsNull")), LG_NULL);
        is_parsed = parse_type(parser, json_object_get(type, "keyType"), depth + 1, &field->members[0]) &&
                    parse_type(parser, json_object_get(type, "valueType"), depth + 1, &field->members[1]);
    } else if (g_strcmp0(kind, "udt") == 0) {
        return parse_type(parser, json_object_get(type, "sqlType"), depth + 1, field);
    } else {
        return fail_schema(parser->error, field->name, "has no type that Delta knows");
    }
    if (is_parsed)
        field->type = nested_type(id, field, false);
    return is_parsed;
}

static gboolean parse_mapping(const json_t *metadata, LgDeltaMapping *out, GError **error) {
    static const char *const modes[] = {"none", "name", "id"};
    const char *mode = lg_delta_text(json_object_get(metadata, "configuration"), "delta.columnMapping.mode");
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (!mode || g_ascii_strcasecmp(mode, modes[i]) == 0) {
            *out = i;
            return TRUE;
        }
    return lg_fail(error, LG_ERROR_UNSUPPORTED, "the table maps its columns by \"%s\", which lakegate cannot", mode);
}

static gboolean parse_partitions(LgDeltaSchema *schema, const json_t *names, GError **error) {
    schema->partitions = g_new(size_t, json_array_size(names));
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        gssize position = name ? lg_delta_schema_find(schema, name) : -1;
        if (position < 0 || lg_type_is_nested(schema->fields[position].type) || schema->fields[position].is_partition)
            return fail_schema(error, name ? name : "null", "cannot be one of its partition columns");
        schema->fields[position].is_partition = true;
        schema->partitions[schema->n_partitions++] = position;
    }
    return TRUE;
}

LgDeltaSchema *lg_delta_schema_parse(const json_t *metadata, GError **error) {
    g_autoptr(LgDeltaSchema) schema = g_new0(LgDeltaSchema, 1);
    schema->json = json_loads(lg_delta_text(metadata, "schemaString"), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    const json_t *fields = json_object_get(schema->json, "fields");
    if (!json_is_array(fields)) {
        fail_schema(error, "schemaString", "is not a struct in JSON");
        return NULL;
    }
    if (!parse_mapping(metadata, &schema->mapping, error))
        return NULL;
    LgDeltaField root = {.name = "schemaString"};
    gboolean is_parsed = parse_fields(&(Parser){schema->mapping, 0, error}, fields, 0, &root);
    schema->fields = root.members;
    schema->count = root.n_members;
    return is_parsed && parse_partitions(schema, json_object_get(metadata, "partitionColumns"), error)
               ? g_steal_pointer(&schema)
               : NULL;
}

static void free_fields(LgDeltaField *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        free_fields(fields[i].members, fields[i].n_members);
    g_free(fields);
}

void lg_delta_schema_free(LgDeltaSchema *schema) {
    free_fields(schema->fields, schema->count);
    g_free(schema->partitions);
    json_decref(schema->json);
    g_free(schema);
}

gssize lg_delta_schema_find(const LgDeltaSchema *schema, const char *name) {
    for (size_t i = 0; i < schema->count; i++)
        if (g_str_equal(schema->fields[i].name, name))
            return (gssize)i;
    g_autofree char *wanted = g_utf8_casefold(name, -1);
    for (size_t i = 0; i < schema->count; i++) {
        g_autofree char *folded = g_utf8_casefold(schema->fields[i].name, -1);
        if (g_str_equal(folded, wanted))
            return (gssize)i;
    }
    return -1;
}

const LgDeltaField *lg_delta_schema_search(const LgDeltaSchema *schema,
                                           bool (*matches)(const LgDeltaField *field, const void *data),
                                           const void *data) {
    for (size_t i = 0; i < schema->count; i++) {
        const LgDeltaField *field = &schema->fields[i];
        const LgDeltaSchema members = {field->n_members, field->members};
        const LgDeltaField *found = matches(field, data) ? field : lg_delta_schema_search(&members, matches, data);
        if (found)
            return found;
    }
    return NULL;
}

/* From here on, `last_id` is the highest column id so far, or NULL if the table does not map its columns. */
static json_t *print_type(LgType type, int64_t *last_id);

static json_t *print_field(const char *name, LgType type, int64_t *last_id) {
    json_t *metadata = json_object();
    if (last_id) {
        g_autofree char *uuid = g_uuid_string_random();
        json_object_set_new(metadata, COLUMN_ID, json_integer(++*last_id));
        json_object_set_new(metadata, PHYSICAL_NAME, json_sprintf("col-%s", uuid));
    }
    return json_pack("{sssosbso}", "name", name, "type", print_type(type, last_id), "nullable", true, "metadata",
                     metadata);
}

static json_t *print_struct(const LgMembers *members, int64_t *last_id) {
    json_auto_t *fields = json_array();
    for (size_t i = 0; i < members->count; i++)
        if (json_array_append_new(fields, print_field(members->items[i].name, members->items[i].type, last_id)) < 0)
            return NULL;
    return json_pack("{sssO}", "type", "struct", "fields", fields);
}

/* NULL if Delta has no such type. */
static json_t *print_type(LgType type, int64_t *last_id) {
    switch (type.id) {
    case LG_NULL:
        return json_string("string");
    case LG_DECIMAL:
        return json_sprintf("decimal(%u,%u)", type.precision, type.scale);
    case LG_STRUCT:
        return print_struct(type.members, last_id);
    case LG_LIST:
        return json_pack("{sssosb}", "type", "array", "elementType", print_type(type.members->items[0].type, last_id),
                         "containsNull", true);
    case LG_MAP:
        return json_pack("{sssososb}", "type", "map", "keyType", print_type(type.members->items[0].type, last_id),
                         "valueType", print_type(type.members->items[1].type, last_id), "valueContainsNull", true);
    default:
        for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
            if (primitives[i].type.id == type.id && (type.id != LG_TIMESTAMP || primitives[i].type.local == type.local))
                return json_string(primitives[i].name);
        return NULL;
    }
}

static bool note_id(const LgDeltaField *field, const void *data) {
    int64_t *highest = (int64_t *)data;
    *highest = MAX(*highest, field->id);
    return false;
}

json_t *lg_delta_metadata_extend(const json_t *metadata, const LgSchema *columns, GError **error) {
    g_autoptr(LgDeltaSchema) schema = lg_delta_schema_parse(metadata, error);
    if (!schema)
        return NULL;
    json_auto_t *extended = json_deep_copy(metadata);
    json_t *properties = json_object_get(extended, "configuration");
    const char *declared = lg_delta_text(properties, MAX_COLUMN_ID);
    int64_t last_id = declared ? g_ascii_strtoll(declared, NULL, 10) : 0;
    lg_delta_schema_search(schema, note_id, &last_id);
    last_id = MIN(last_id, INT32_MAX);

    for (size_t i = 0; i < columns->count; i++) {
        const LgField *column = &columns->fields[i];
        json_t *field = print_field(column->name, column->type, schema->mapping ? &last_id : NULL);
        if (json_array_append_new(json_object_get(schema->json, "fields"), field) < 0) {
            g_set_error(error, LG_ERROR, LG_ERROR_TYPE,
                        "field \"%s\" is %s, and Delta has no type for a time of day\n  turn it into text first",
                        column->name, lg_type_name(column->type).text);
            return NULL;
        }
    }
    if (schema->mapping)
        json_object_set_new(properties, MAX_COLUMN_ID, json_sprintf("%" G_GINT64_FORMAT, last_id));
    g_autofree char *text = json_dumps(schema->json, JSON_COMPACT);
    json_object_set_new(extended, "schemaString", json_string(text));
    return json_incref(extended);
}

json_t *lg_delta_metadata_new(const LgSchema *columns, const char *const *partition_by, GError **error) {
    g_autofree char *id = g_uuid_string_random();
    json_auto_t *empty = json_pack("{sss{sss{}}sss[]s{}sI}", "id", id, "format", "provider", "parquet", "options",
                                   "schemaString", "{\"type\":\"struct\",\"fields\":[]}", "partitionColumns",
                                   "configuration", "createdTime", (json_int_t)(g_get_real_time() / 1000));
    json_t *metadata = lg_delta_metadata_extend(empty, columns, error);
    for (; metadata && partition_by && *partition_by; partition_by++)
        json_array_append_new(json_object_get(metadata, "partitionColumns"), json_string(*partition_by));
    return metadata;
}
