#include "mapping/formats/text/read_options.h"

#define KEY(name, help)                                                                                                \
    { #name, LG_KEY_NODE, offsetof(LgTextReadOptions, name), help }

const LgKey lg_text_read_keys[] = {
    KEY(delimiter, "what separates fields"),
    KEY(quote, "what encloses a field, or none"),
    KEY(escape, "what makes the next character plain text"),
    KEY(widths, "how many characters each field of a fixed-width file has"),
    KEY(trim, "whether to drop spaces around values"),
    KEY(encoding, "the file's character set, if not UTF-8"),
    KEY(header, "the line that names the fields, or 0 for none"),
    KEY(first_data_row, "the line on which the rows start"),
    KEY(footer_rows, "how many rows at the end are not data"),
    KEY(null_values, "what stands for NULL, besides an empty cell"),
    KEY(decimal_separator, "a point or a comma"),
    KEY(thousands_separator, "what groups digits, or none"),
    KEY(date_format, "how dates are spelt, such as DD/MM/YYYY"),
    KEY(infer_types, "false leaves undeclared fields as text"),
    KEY(records, "JSON: the key, or dotted path, that holds the rows"),
    {"compression", LG_KEY_CHOICE, offsetof(LgTextReadOptions, compression), "the codec, if the name does not tell it",
     .choices = lg_codec_names},
    {NULL},
};

gboolean lg_text_read_key(const LgYaml *node, const char *name, LgKeyType type, void *out, GError **error) {
    if (!node)
        return TRUE;
    LgYaml key = {.kind = LG_YAML_SCALAR, .text = (char *)name}, *keys = &key, *value = (LgYaml *)node;
    const LgYaml map = {.kind = LG_YAML_MAP, .count = 1, .keys = &keys, .items = &value};
    return lg_keys_read(&map, (const LgKey[]){{name, type}, {NULL}}, "a source", out, error);
}

gboolean lg_text_read_encoding(const LgYaml *node, const char **out, GError **error) {
    if (!lg_text_read_key(node, "encoding", LG_KEY_TEXT, (void *)out, error))
        return FALSE;
    g_autoptr(GCharsetConverter) converter = node && **out ? g_charset_converter_new("UTF-8", *out, NULL) : NULL;
    if (node && !converter)
        return lg_yaml_fail(node, error, "no encoding named \"%s\"; try windows-1252 or UTF-16, or see iconv -l", *out);
    return TRUE;
}

gboolean lg_text_read_date_format(const LgYaml *node, LgSpellings *out, GError **error) {
    const char *format = NULL;
    if (!lg_text_read_key(node, "date_format", LG_KEY_TEXT, (void *)&format, error))
        return FALSE;
    if (lg_spellings_compile_dates(out, format, error))
        return TRUE;
    lg_yaml_prefix_error(node, error);
    return FALSE;
}
