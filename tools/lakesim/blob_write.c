/* The Blob API's changes that take one request. */
#include "common/units.h"
#include "tools/lakesim/body.h"
#include "tools/lakesim/flat.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/properties.h"

#define BLOB_LIMIT (5000 * LG_MIB)
/* The service hashes every Put Blob. Here that would cost a benchmark's client more CPU than the upload itself. */
#define UNASKED_MD5_LIMIT LG_MIB

/* blobfuse2 sends the header empty with every upload, and the service takes those. */
static const char *claimed_md5(const SimRequest *request) {
    const char *claimed = sim_header(request, "x-ms-blob-content-md5");
    return claimed && *claimed ? claimed : NULL;
}

SimFault sim_expect_blob(SimRequest *request) {
    const char *type = sim_header(request, "x-ms-blob-type");
    if (g_strcmp0(type, "BlockBlob") != 0)
        return sim_refuse(request, type ? SIM_BAD_HEADER : SIM_MISSING_HEADER, "x-ms-blob-type");
    g_autoptr(SimSpool) spool = NULL;
    SimFault fault;
    if ((fault = sim_spool_new(&spool)) || (fault = sim_body_to_spool(request, spool, BLOB_LIMIT)))
        return fault;
    if (request->body->extent.length <= UNASKED_MD5_LIMIT || claimed_md5(request))
        sim_body_want_md5(request->body);
    return SIM_OK;
}

SimFault sim_put_blob(SimRequest *request) {
    const char *claimed = claimed_md5(request);
    if (claimed && !g_str_equal(claimed, request->body->md5_text))
        return SIM_MD5_MISMATCH;
    g_autoptr(GHashTable) attributes = NULL;
    SimFault fault = sim_take_attributes(request, false, &attributes);
    if (fault)
        return fault;
    sim_attributes_set(attributes, "Content-MD5", request->body->md5_text);
    const char *folder_mark = sim_header(request, "x-ms-meta-hdi_isfolder");
    if (folder_mark && g_ascii_strcasecmp(folder_mark, "true") == 0 && request->body->extent.length == 0)
        return sim_store_make_directory(request->path, attributes, &request->node);
    return sim_store_publish(request->path, request->body->spool, attributes, &request->node);
}

/* The source is always looked for in this account: the server never makes a request of its own. */
SimFault sim_copy_blob(SimRequest *request) {
    g_autofree char *url_path = NULL;
    if (!g_uri_split(sim_header(request, "x-ms-copy-source"), G_URI_FLAGS_ENCODED, NULL, NULL, NULL, NULL, &url_path,
                     NULL, NULL, NULL))
        return SIM_BAD_SOURCE_URI;
    g_autofree char *path = NULL;
    g_auto(SimNode) source = {0};
    g_autoptr(GHashTable) attributes = NULL;
    SimFault fault;
    if ((fault = sim_open_source(request, url_path, &path, &source)) ||
        (fault = sim_take_attributes(request, false, &attributes)))
        return fault;
    if (source.is_directory)
        return SIM_PATH_CONFLICT;
    sim_copy_properties(&source, attributes);
    g_autofree char *id = g_uuid_string_random();
    sim_attributes_set(attributes, "x-ms-copy-id", id);

    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(SimExtent));
    g_array_append_vals(extents, &(SimExtent){source.fd, 0, source.size}, 1);
    if ((fault = sim_commit(request, NULL, extents, attributes, false)))
        return fault;
    sim_reply_header(request, "x-ms-copy-id", id);
    sim_reply_header(request, "x-ms-copy-status", "success");
    return SIM_OK;
}

SimFault sim_set_metadata(SimRequest *request) {
    SimFault fault = sim_take_metadata(request, request->node.attributes);
    return fault ? fault : sim_store_save(&request->node, true);
}

SimFault sim_set_content_headers(SimRequest *request) {
    sim_take_content_headers(request, request->node.attributes);
    return sim_store_save(&request->node, true);
}

SimFault sim_delete_blob(SimRequest *request) {
    return sim_settings.flat ? sim_flat_remove(request->path, &request->node)
                             : sim_store_remove(request->path, &request->node, false);
}
