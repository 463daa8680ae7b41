#include "mapping/column/type.h"

#include <stdlib.h>

#include "common/suggest.h"

static const char *const names[] = {"null",    "boolean", "int8",   "int16", "int32", "int64",     "float", "double",
                                    "decimal", "text",    "binary", "date",  "time",  "timestamp", NULL};

static const struct {
    const char *name;
    LgTypeId id;
} synonyms[] = {{"bool", LG_BOOLEAN},  {"tinyint", LG_INT8},      {"smallint", LG_INT16}, {"int", LG_INT32},
                {"integer", LG_INT32}, {"bigint", LG_INT64},      {"long", LG_INT64},     {"string", LG_TEXT},
                {"varchar", LG_TEXT},  {"datetime", LG_TIMESTAMP}};

static guint hash_members(gconstpointer key) {
    const LgMembers *members = key;
    guint hash = 0;
    for (size_t i = 0; i < members->count; i++) {
        const LgMember *member = &members->items[i];
        hash = hash * 31 + g_str_hash(member->name) + member->type.id + g_direct_hash(member->type.members);
    }
    return hash;
}

static gboolean same_members(gconstpointer left, gconstpointer right) {
    const LgMembers *a = left, *b = right;
    gboolean same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->items[i].name == b->items[i].name && lg_type_equal(a->items[i].type, b->items[i].type);
    return same;
}

static LgType nested(LgTypeId id, const LgMember *items, size_t count) {
    static GMutex lock;
    static GHashTable *known;
    g_autofree LgMembers *members = g_malloc(sizeof *members + count * sizeof *items);
    *members = (LgMembers){count, 1};
    for (size_t i = 0; i < count; i++) {
        members->items[i] = (LgMember){g_intern_string(items[i].name), items[i].type};
        if (items[i].type.members)
            members->depth = MAX(members->depth, items[i].type.members->depth + 1);
    }

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!known)
        known = g_hash_table_new(hash_members, same_members);
    LgType type = {id, .members = g_hash_table_lookup(known, members)};
    if (!type.members) {
        type.members = members;
        g_hash_table_add(known, g_steal_pointer(&members));
    }
    return type;
}

LgType lg_type_list(LgType element) {
    return nested(LG_LIST, &(LgMember){"element", element}, 1);
}

LgType lg_type_map(LgType key, LgType value) {
    return nested(LG_MAP, (LgMember[]){{"key", key}, {"value", value}}, 2);
}

LgType lg_type_struct(const LgMember *members, size_t count) {
    return nested(LG_STRUCT, members, count);
}

static void append_name(GString *name, LgType type, size_t room) {
    static const char *const nested_names[] = {"list<", "map<", "struct<"};
    g_string_append(name, type.members ? nested_names[type.id - LG_LIST] : names[type.id]);
    if (type.id == LG_DECIMAL)
        g_string_append_printf(name, "(%u,%u)", type.precision, type.scale);
    g_string_append(name, type.local ? "_ntz" : "");
    g_string_append(name, type.nanos ? "_ns" : "");
    for (size_t i = 0; type.members && i < type.members->count && name->len < room; i++) {
        g_string_append(name, i ? ", " : "");
        if (type.id == LG_STRUCT)
            g_string_append_printf(name, "%s: ", type.members->items[i].name);
        append_name(name, type.members->items[i].type, room);
    }
    g_string_append(name, type.members ? ">" : "");
}

LgTypeName lg_type_name(LgType type) {
    LgTypeName name;
    g_autoptr(GString) text = g_string_new(NULL);
    append_name(text, type, sizeof name.text);
    if (text->len >= sizeof name.text) {
        const char *end = g_utf8_find_prev_char(text->str, text->str + sizeof name.text - sizeof "...");
        g_string_append(g_string_truncate(text, end - text->str), "...");
    }
    g_strlcpy(name.text, text->str, sizeof name.text);
    return name;
}

static gboolean parse_decimal(const char *text, LgType *out, GError **error) {
    g_autoptr(GRegex) form = g_regex_new("^\\w+ *\\( *(\\d{1,2}) *(?:, *(\\d{1,2}) *)?\\)$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return lg_fail(
            error, LG_ERROR_USAGE,
            "\"%s\" is not a type; write digits and decimal places like \"decimal(12,2)\", in quotes when inside { }",
            text);

    g_autofree char *precision = g_match_info_fetch(match, 1);
    g_autofree char *scale = g_match_info_fetch(match, 2);
    *out = (LgType){LG_DECIMAL, atoi(precision), scale ? atoi(scale) : 0};
    if (out->precision < 1 || out->precision > LG_MAX_PRECISION || out->scale > out->precision)
        return lg_fail(error, LG_ERROR_USAGE,
                       "%s: a decimal has 1 to %d digits, and no more decimal places than digits", text,
                       LG_MAX_PRECISION);
    return TRUE;
}

gboolean lg_type_parse(const char *text, LgType *out, GError **error) {
    if (g_ascii_strncasecmp(text, "decimal", 7) == 0 || g_ascii_strncasecmp(text, "numeric", 7) == 0)
        return parse_decimal(text, out, error);

    *out = (LgType){LG_NULL};
    for (LgTypeId id = LG_BOOLEAN; names[id]; id++)
        if (g_ascii_strcasecmp(text, names[id]) == 0)
            out->id = id;
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (g_ascii_strcasecmp(text, synonyms[i].name) == 0)
            out->id = synonyms[i].id;
    if (out->id != LG_NULL)
        return TRUE;
    g_autofree char *hint = lg_suggest(text, names + LG_BOOLEAN);
    return lg_fail(error, LG_ERROR_USAGE, "no type named \"%s\"%s", text, hint);
}
