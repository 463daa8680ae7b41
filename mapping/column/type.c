#include "mapping/column/type.h"

#include <stdlib.h>
#include <string.h>

#include "common/suggest.h"

static const char *const names[] = {"null",    "boolean", "int8",   "int16", "int32", "int64",     "float", "double",
                                    "decimal", "text",    "binary", "date",  "time",  "timestamp", NULL};

static const struct {
    const char *name;
    LgTypeId id;
} synonyms[] = {{"bool", LG_BOOLEAN},  {"tinyint", LG_INT8},      {"smallint", LG_INT16}, {"int", LG_INT32},
                {"integer", LG_INT32}, {"bigint", LG_INT64},      {"long", LG_INT64},     {"string", LG_TEXT},
                {"varchar", LG_TEXT},  {"datetime", LG_TIMESTAMP}};

/* Not g_intern_string(), which leaks its table each time that it grows. */
const char *lg_member_name(const char *name) {
    static GMutex lock;
    static GStringChunk *kept;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!kept)
        kept = g_string_chunk_new(4096);
    return g_string_chunk_insert_const(kept, name);
}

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

LgType lg_type_nested(LgTypeId id, const LgMember *items, size_t count) {
    static GMutex lock;
    static GHashTable *known;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!known)
        known = g_hash_table_new(hash_members, same_members);

    g_autofree LgMembers *members = g_malloc(sizeof *members + count * sizeof *items);
    *members = (LgMembers){count, 1};
    for (size_t i = 0; i < count; i++) {
        members->items[i] = (LgMember){lg_member_name(items[i].name), items[i].type};
        if (items[i].type.members)
            members->depth = MAX(members->depth, items[i].type.members->depth + 1);
    }
    LgType type = {id, .members = g_hash_table_lookup(known, members)};
    if (!type.members) {
        type.members = members;
        g_hash_table_add(known, g_steal_pointer(&members));
    }
    return type;
}

LgType lg_type_list(LgType element) {
    return lg_type_nested(LG_LIST, &(LgMember){"element", element}, 1);
}

LgType lg_type_map(LgType key, LgType value) {
    return lg_type_nested(LG_MAP, (LgMember[]){{"key", key}, {"value", value}}, 2);
}

LgType lg_type_struct(const LgMember *members, size_t count) {
    return lg_type_nested(LG_STRUCT, members, count);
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

static gboolean parse_simple(const char *text, LgType *out, GError **error) {
    static const LgType variants[] = {{LG_TIME, .nanos = true},
                                      {LG_TIMESTAMP, .nanos = true},
                                      {LG_TIMESTAMP, .local = true},
                                      {LG_TIMESTAMP, .nanos = true, .local = true}};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        if (g_ascii_strcasecmp(text, lg_type_name(*out = variants[i]).text) == 0)
            return TRUE;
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

static gboolean fail_nested(GError **error) {
    return lg_fail(
        error, LG_ERROR_USAGE,
        "write nested types like list<text>, map<text, int64> or struct<a: text, b: date>, in quotes, with no name twice and at most %d deep",
        LG_MAX_NESTING);
}

/* Moves past the text up to one of `ends`, outside round brackets, and gives it. */
static char *take_word(const char **at, const char *ends) {
    const char *start = *at;
    for (bool inside = false; **at && (inside || !strchr(ends, **at)); ++*at)
        inside = **at == '(' || (inside && **at != ')');
    return g_strstrip(g_strndup(start, *at - start));
}

static gboolean take_type(const char **at, unsigned depth, LgType *out, GError **error);

/* `*at` is at the opening bracket. */
static gboolean take_members(const char **at, bool named, unsigned depth, GArray *members, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    do {
        ++*at;
        g_autofree char *name = named ? take_word(at, ":<>,") : NULL;
        LgMember member = {name ? lg_member_name(name) : NULL};
        if (named && (*(*at)++ != ':' || !g_hash_table_add(seen, (gpointer)member.name)))
            return fail_nested(error);
        if (!take_type(at, depth + 1, &member.type, error))
            return FALSE;
        g_array_append_val(members, member);
    } while (**at == ',');
    if (**at != '>')
        return fail_nested(error);
    *at += 1 + strspn(*at + 1, " ");
    return TRUE;
}

static gboolean take_type(const char **at, unsigned depth, LgType *out, GError **error) {
    g_autofree char *word = take_word(at, "<>,");
    if (**at != '<')
        return parse_simple(word, out, error);
    if (depth == LG_MAX_NESTING)
        return fail_nested(error);
    bool is_struct = g_ascii_strcasecmp(word, "struct") == 0;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(LgMember));
    if (!take_members(at, is_struct, depth, members, error))
        return FALSE;
    const LgMember *items = (const LgMember *)members->data;
    if (is_struct)
        *out = lg_type_struct(items, members->len);
    else if (g_ascii_strcasecmp(word, "list") == 0 && members->len == 1)
        *out = lg_type_list(items[0].type);
    else if (g_ascii_strcasecmp(word, "map") == 0 && members->len == 2)
        *out = lg_type_map(items[0].type, items[1].type);
    else
        return fail_nested(error);
    return TRUE;
}

gboolean lg_type_parse(const char *text, LgType *out, GError **error) {
    if (!strchr(text, '<'))
        return parse_simple(text, out, error);
    return take_type(&text, 0, out, error) && (!*text || fail_nested(error));
}

gboolean lg_type_parse_plain(const char *text, LgType *out, GError **error) {
    return lg_type_parse(text, out, error) &&
           (!(lg_type_is_nested(*out) || out->nanos || out->local) ||
            lg_fail(error, LG_ERROR_USAGE, "text is not read as %s; declare the field as text%s",
                    lg_type_name(*out).text, out->members ? "" : ", and cast it in a fields step"));
}
