#include "connectors/azure/object.h"

#include <sys/stat.h>

#define NANOSECONDS 1000000000

char *lg_lake_etag(const char *text) {
    if (!text)
        return NULL;
    text += *text == '"';
    return g_strndup(text, strcspn(text, "\""));
}

static gboolean is_word(const char *text, const char *word) {
    return text && g_ascii_strcasecmp(text, word) == 0;
}

/* What an object is made of, wherever the reply has it. */
typedef struct {
    const char *etag, *size, *modified, *type;
    const char *folder, *symlink, *tag, *mode, *mtime;
} Facts;

static LgObject *from_facts(const char *path, LgObjectKind kind, const Facts *facts, GError **error) {
    guint64 size = 0, mode = 0;
    gint64 mtime = 0;
    gboolean sized = facts->size && g_ascii_string_to_unsigned(facts->size, 10, 0, G_MAXINT64, &size, NULL);
    if (is_word(facts->type, "directory") || (is_word(facts->folder, "true") && !size))
        kind = LG_OBJECT_FOLDER;
    else if (kind == LG_OBJECT_FILE && is_word(facts->symlink, "true"))
        kind = LG_OBJECT_SYMLINK;
    if (kind != LG_OBJECT_FOLDER && (!sized || !facts->etag)) {
        g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "the service gave no size or no ETag; check the endpoint");
        return NULL;
    }
    LgObject *object = lg_object_new(path, kind);
    object->modified = lg_http_date_parse(facts->modified) * NANOSECONDS;
    object->tag = g_strdup(facts->tag);
    bool has_mode = facts->mode && g_ascii_string_to_unsigned(facts->mode, 8, 0, ALLPERMS, &mode, NULL);
    bool has_mtime = facts->mtime && g_ascii_string_to_signed(facts->mtime, 10, G_MININT64, G_MAXINT64, &mtime, NULL);
    object->attributes = (LgAttributes){has_mode, has_mtime, mode, mtime};
    if (kind != LG_OBJECT_FOLDER) {
        object->size = size;
        object->etag = lg_lake_etag(facts->etag);
    }
    return object;
}

LgObject *lg_lake_object_from_headers(const char *path, const GPtrArray *headers, GError **error) {
    Facts facts = {
        .etag = lg_headers_get(headers, "ETag"),
        .size = lg_headers_get(headers, "Content-Length"),
        .modified = lg_headers_get(headers, "Last-Modified"),
        .type = lg_headers_get(headers, "x-ms-resource-type"),
        .folder = lg_headers_get(headers, LG_META_FOLDER),
        .symlink = lg_headers_get(headers, LG_META_SYMLINK),
        .tag = lg_headers_get(headers, LG_META_TAG),
        .mode = lg_headers_get(headers, LG_META_MODE),
        .mtime = lg_headers_get(headers, LG_META_MTIME),
    };
    return from_facts(path, LG_OBJECT_FILE, &facts, error);
}

static const char *metadata_of(const LgXml *entry, const char *header) {
    return lg_xml_text(lg_xml_child(entry, "Metadata"), header + strlen(LG_META));
}

LgObject *lg_lake_object_from_entry(const char *path, LgObjectKind kind, const LgXml *entry, GError **error) {
    const LgXml *properties = lg_xml_child(entry, "Properties");
    Facts facts = {
        .etag = lg_xml_text(properties, "Etag"),
        .size = lg_xml_text(properties, "Content-Length"),
        .modified = lg_xml_text(properties, "Last-Modified"),
        .type = lg_xml_text(properties, "ResourceType"),
        .folder = metadata_of(entry, LG_META_FOLDER),
        .symlink = metadata_of(entry, LG_META_SYMLINK),
        .tag = metadata_of(entry, LG_META_TAG),
        .mode = metadata_of(entry, LG_META_MODE),
        .mtime = metadata_of(entry, LG_META_MTIME),
    };
    return from_facts(path, kind, &facts, error);
}

LgObject *lg_lake_object_made(const LgCall *call, const char *path, const LgObject *like, GError **error) {
    const char *etag = lg_call_header(call, "ETag");
    if (!etag && like->kind != LG_OBJECT_FOLDER) {
        g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "the service gave no ETag; check the endpoint");
        return NULL;
    }
    LgObject *object = lg_object_new(path, like->kind);
    gint64 modified = lg_http_date_parse(lg_call_header(call, "Last-Modified"));
    object->modified = modified ? modified * NANOSECONDS : like->modified;
    object->size = like->size;
    object->etag = like->kind == LG_OBJECT_FOLDER ? NULL : lg_lake_etag(etag);
    object->tag = g_strdup(like->tag);
    object->attributes = like->attributes;
    return object;
}

void lg_lake_add_attributes(GPtrArray *headers, const LgAttributes *attributes) {
    if (attributes->has_mode)
        lg_headers_add(headers, LG_META_MODE, "%04o", attributes->mode & ALLPERMS);
    if (attributes->has_mtime)
        lg_headers_add(headers, LG_META_MTIME, "%" G_GINT64_FORMAT, attributes->mtime);
}
