#include "mapping/spec/endpoint.h"

#include "common/units.h"

const char *const lg_if_exists_names[] = {"fail", "overwrite", "append", NULL};
static const char *const codec_names[] = {"default", "none", "snappy", NULL};

static const LgKey override_keys[] = {
    {"filesystem", LG_KEY_TEXT, offsetof(LgOverride, filesystem), "replaces the ADLS filesystem"},
    {"workspace", LG_KEY_TEXT, offsetof(LgOverride, workspace), "replaces the OneLake workspace"},
    {"lakehouse", LG_KEY_TEXT, offsetof(LgOverride, lakehouse), "replaces the OneLake item"},
    {"directory", LG_KEY_TEXT, offsetof(LgOverride, directory), "x/y replaces the folders; /x/y is added to them"},
    {"file", LG_KEY_TEXT, offsetof(LgOverride, file), "replaces the file name"},
    {NULL},
};

const LgKey lg_place_keys[] = {
    {"path", LG_KEY_TEXT, offsetof(LgPlace, path), "<connection>/<path>, as the mount shows it", .required = TRUE},
    {"format", LG_KEY_TEXT, offsetof(LgPlace, format_name), "the file format, if the extension does not tell it"},
    {"override", LG_KEY_SECTION, offsetof(LgPlace, override), "replaces parts of the path", .keys = override_keys},
    {NULL},
};

static const LgKey target_keys[] = {
    {"place", LG_KEY_INCLUDE, offsetof(LgTargetSpec, place), .keys = lg_place_keys},
    {"if_exists", LG_KEY_CHOICE, offsetof(LgTargetSpec, if_exists), "what to do if the target is there",
     .choices = lg_if_exists_names},
    {"compression", LG_KEY_CHOICE, offsetof(LgTargetSpec, compression), "the codec", .choices = codec_names},
    {"block_size", LG_KEY_SIZE, offsetof(LgTargetSpec, block_size), "the pieces that a large file goes up in",
     .least = 4 * LG_KIB, .most = LG_GIB},
    {"concurrency", LG_KEY_COUNT, offsetof(LgTargetSpec, concurrency), "how many blocks go up at once", .least = 1,
     .most = 256},
    {"text", LG_KEY_INCLUDE, offsetof(LgTargetSpec, text), .keys = lg_text_write_keys},
    {NULL},
};

gboolean lg_place_locate(LgPlace *place, const LgReach *reach, GError **error) {
    if (!lg_location_resolve(reach, place->path, &place->override, &place->location, error))
        return FALSE;
    if (!place->format_name && lg_location_is_in_tables(&place->location))
        return lg_fail(
            error, LG_ERROR_USAGE,
            "%s is under Tables, which holds Delta tables, and lakegate does not handle those; use a path under Files",
            place->location.shown);
    return TRUE;
}

gboolean lg_place_read_keys(const LgYaml *node, const LgKey *keys, const char *what, LgPlace *out, GError **error) {
    if (node->kind != LG_YAML_SCALAR)
        return lg_keys_read(node, keys, what, out, error);
    out->path = node->text;
    return *node->text || lg_yaml_fail(node, error, "%s needs a path", what);
}

gboolean lg_place_fail_at_path(const LgYaml *node, GError **error) {
    const LgYaml *path = lg_yaml_get(node, "path");
    lg_yaml_prefix_error(path ? path : node, error);
    return FALSE;
}

gboolean lg_place_refuse_text_keys(const LgYaml *node, const LgKey *text_keys, const LgFormat *format, GError **error) {
    for (const LgKey *key = text_keys; key->name && !format->is_text; key++) {
        const LgYaml *value = lg_yaml_get(node, key->name);
        if (value)
            return lg_yaml_fail(value, error, "%s is for text files, and this is %s; remove it", key->name,
                                format->name);
    }
    return TRUE;
}

gboolean lg_target_spec_read(const LgYaml *node, const LgReach *reach, LgTargetSpec *out, GError **error) {
    *out = (LgTargetSpec){.block_size = 8 * LG_MIB, .concurrency = 10};
    if (!lg_place_read_keys(node, target_keys, "a target", &out->place, error))
        return FALSE;
    if (!lg_place_locate(&out->place, reach, error) ||
        !(out->place.format = lg_format_find(out->place.format_name, out->place.location.shown, error)))
        return lg_place_fail_at_path(node, error);

    g_autofree char *lower = g_ascii_strdown(out->place.location.path, -1);
    if (!out->text.delimiter)
        out->text.delimiter = g_str_has_suffix(lower, ".tsv") ? "\t" : g_str_has_suffix(lower, ".psv") ? "|" : NULL;
    return lg_place_refuse_text_keys(node, lg_text_write_keys, out->place.format, error);
}
