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

LgTypeName lg_type_name(LgType type) {
    LgTypeName name;
    if (type.id == LG_DECIMAL)
        g_snprintf(name.text, sizeof name.text, "decimal(%u,%u)", type.precision, type.scale);
    else
        g_strlcpy(name.text, names[type.id], sizeof name.text);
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
