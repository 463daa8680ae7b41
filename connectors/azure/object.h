/* Inside the Azure connector: an LgObject to and from the service's properties and metadata. */
#pragma once
#include "connectors/azure/call.h"
#include "connectors/azure/xml.h"

#define LG_META "x-ms-meta-"
#define LG_META_TAG LG_META "lakegate_tag"
#define LG_META_MODE LG_META "lakegate_mode"
#define LG_META_MTIME LG_META "lakegate_mtime"
/* These two are shared with blobfuse2 and Hadoop. */
#define LG_META_FOLDER LG_META "hdi_isfolder"
#define LG_META_SYMLINK LG_META "is_symlink"

/* An ETag without the quotes that headers have and listings lack. Passes NULL through. */
char *lg_lake_etag(const char *text);

/* The object that the headers of a HEAD describe. */
LgObject *lg_lake_object_from_headers(const char *path, const GPtrArray *headers, GError **error);

/* The object that an entry of a listing describes, whose name says that it is of `kind` unless its properties know
 * better. */
LgObject *lg_lake_object_from_entry(const char *path, LgObjectKind kind, const LgXml *entry, GError **error);

/* A copy of `like` at `path`, as the version that `call` made. */
LgObject *lg_lake_object_made(const LgCall *call, const char *path, const LgObject *like, GError **error);

/* Adds the metadata headers that keep `attributes`. */
void lg_lake_add_attributes(GPtrArray *headers, const LgAttributes *attributes);
