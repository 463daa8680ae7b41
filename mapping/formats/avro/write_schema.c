#include "common/log.h"
#include "mapping/formats/avro/encode.h"
#include "mapping/formats/avro/logical.h"

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

typedef struct {
    GPtrArray *renamed;
    unsigned n_records; /* Each needs a name of its own. */
} Printer;

static json_t *type_to_json(Printer *printer, LgType type);

static bool is_allowed(const char *name) {
    return *name && !g_ascii_isdigit(*name) && !name[strspn(name, NAME_CHARACTERS)];
}

/* `taken` maps each name in use, in lower case, to the last suffix tried on it. */
static char *choose_name(GHashTable *taken, const char *original) {
    g_autofree char *ascii = g_strcanon(g_str_to_ascii(original, "C"), NAME_CHARACTERS, '_');
    g_autofree char *stem = g_strconcat(is_allowed(ascii) ? "" : "_", ascii, NULL);
    g_autofree char *folded_stem = g_ascii_strdown(stem, -1);
    for (guint suffix = GPOINTER_TO_UINT(g_hash_table_lookup(taken, folded_stem));; suffix++) {
        g_autofree char *name = suffix ? g_strdup_printf("%s_%u", stem, suffix) : g_strdup(stem);
        g_autofree char *folded = g_ascii_strdown(name, -1);
        if (!g_hash_table_contains(taken, folded)) {
            g_hash_table_insert(taken, g_steal_pointer(&folded), NULL);
            g_hash_table_insert(taken, g_steal_pointer(&folded_stem), GUINT_TO_POINTER(suffix));
            return g_steal_pointer(&name);
        }
    }
}

static json_t *nullable(Printer *printer, LgType type) {
    return json_pack("[so]", "null", type_to_json(printer, type));
}

static json_t *new_record(Printer *printer, json_t *fields) {
    unsigned number = printer->n_records++;
    return json_pack("{ss so so}", "type", "record", "name",
                     number ? json_sprintf("Record%u", number) : json_string("Row"), "fields", fields);
}

static json_t *record_to_json(Printer *printer, const LgMember *members, size_t count) {
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++)
        if (is_allowed(members[i].name))
            g_hash_table_insert(taken, g_ascii_strdown(members[i].name, -1), NULL);

    json_t *fields = json_array(), *record = new_record(printer, fields);
    for (size_t i = 0; i < count; i++) {
        const char *original = members[i].name;
        char *chosen =
            is_allowed(original) && g_hash_table_add(seen, (char *)original) ? NULL : choose_name(taken, original);
        if (chosen) {
            g_ptr_array_add(printer->renamed, g_strdup(original));
            g_ptr_array_add(printer->renamed, chosen);
        }
        json_array_append_new(fields, json_pack("{ss so sn ss*}", "name", chosen ?: original, "type",
                                                nullable(printer, members[i].type), "default", LG_AVRO_ORIGINAL_NAME,
                                                chosen ? original : NULL));
    }
    return record;
}

static json_t *map_to_json(Printer *printer, LgType key_type, LgType value_type) {
    json_t *value = nullable(printer, value_type);
    if (key_type.id == LG_TEXT)
        return json_pack("{ss so}", "type", "map", "values", value);
    json_t *pair = json_pack("[{ss so} {ss so}]", "name", "key", "type", type_to_json(printer, key_type), "name",
                             "value", "type", value);
    return json_pack("{ss ss so}", "type", "array", "logicalType", "map", "items", new_record(printer, pair));
}

static json_t *type_to_json(Printer *printer, LgType type) {
    if (!lg_type_is_nested(type))
        return lg_avro_type_to_json(type);
    const LgMember *members = type.members->items;
    if (type.id == LG_LIST)
        return json_pack("{ss so}", "type", "array", "items", nullable(printer, members[0].type));
    return type.id == LG_MAP ? map_to_json(printer, members[0].type, members[1].type)
                             : record_to_json(printer, members, type.members->count);
}

char *lg_avro_record_print(const LgMembers *members, GPtrArray *renamed) {
    json_auto_t *json = record_to_json(&(Printer){renamed}, members->items, members->count);
    return json_dumps(json, JSON_COMPACT);
}

char *lg_avro_schema_print(const LgSchema *schema, GPtrArray *renamed) {
    g_autofree LgMember *members = g_new(LgMember, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        members[i] = (LgMember){schema->fields[i].name, schema->fields[i].type};
    return lg_avro_record_print(lg_type_struct(members, schema->count).members, renamed);
}

gboolean lg_avro_report_renamed(const GPtrArray *renamed, bool keeps_names, GError **error) {
    if (renamed->len && keeps_names)
        return lg_fail(error, LG_ERROR_USAGE,
                       "field \"%s\": an Avro name has only A to Z, a to z, digits and _, and no digit first\n"
                       "  rename the field, or leave out field_names: keep to have it written as %s",
                       (char *)renamed->pdata[0], (char *)renamed->pdata[1]);
    for (guint i = 0; i < renamed->len; i += 2)
        lg_log(LG_LOG_WARNING, "Avro does not allow the name \"%s\"; the field is written as %s",
               (char *)renamed->pdata[i], (char *)renamed->pdata[i + 1]);
    return TRUE;
}
