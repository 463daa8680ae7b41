/* Reading a file and its properties, in either API. */
#include "common/units.h"
#include "tools/lakesim/access.h"
#include "tools/lakesim/body.h"
#include "tools/lakesim/onelake.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/properties.h"

#include <inttypes.h>

#define CHECKSUM_LIMIT (4 * LG_MIB)

SimFault sim_get_status(SimRequest *request) {
    const SimNode *node = &request->node;
    sim_reply_content_headers(request, node, sim_reply_header);
    sim_reply_header(request, "Accept-Ranges", "bytes");
    if (!sim_settings.flat) {
        sim_reply_access(request, false);
        sim_reply_header(request, "x-ms-resource-type", node->is_directory ? "directory" : "file");
    }
    if (sim_is_shortcut(request->path, node))
        sim_reply_header(request, "x-ms-onelake-shortcut-path", "true");
    sim_reply_header(request, "x-ms-creation-time", sim_date(node->created).text);
    sim_reply_header(request, "x-ms-lease-status", "unlocked");
    sim_reply_header(request, "x-ms-lease-state", "available");
    if (request->api == SIM_BLOB) {
        const char *copy = sim_node_attribute(node, "x-ms-copy-id");
        sim_reply_header(request, "x-ms-blob-type", "BlockBlob");
        sim_reply_header(request, "x-ms-copy-id", copy);
        sim_reply_header(request, "x-ms-copy-status", copy ? "success" : NULL);
    }
    if (node->size > 0)
        request->reply_file = (SimExtent){node->fd, 0, node->size};
    return SIM_OK;
}

SimFault sim_get_metadata(SimRequest *request) {
    sim_reply_metadata(request);
    return SIM_OK;
}

SimFault sim_get_properties(SimRequest *request) {
    sim_reply_metadata(request);
    return sim_get_status(request);
}

SimFault sim_get_access(SimRequest *request) {
    sim_reply_access(request, true);
    return SIM_OK;
}

/* The service takes "bytes=a-b" and "bytes=a-", and no range counted from the end. */
static bool parse_range(const char *text, guint64 *first, guint64 *last) {
    if (!g_str_has_prefix(text, "bytes="))
        return false;
    g_auto(GStrv) ends = g_strsplit(text + strlen("bytes="), "-", -1);
    *last = G_MAXINT64;
    return g_strv_length(ends) == 2 && g_ascii_string_to_unsigned(ends[0], 10, 0, G_MAXINT64, first, NULL) &&
           (!*ends[1] || g_ascii_string_to_unsigned(ends[1], 10, *first, G_MAXINT64, last, NULL));
}

static bool asks_for(const SimRequest *request, const char *header) {
    return g_strcmp0(sim_header(request, header), "true") == 0;
}

SimFault sim_read(SimRequest *request) {
    SimNode *node = &request->node;
    const char *range = sim_header(request, "x-ms-range");
    if (!range)
        range = sim_header(request, "Range");
    bool md5 = asks_for(request, "x-ms-range-get-content-md5");
    bool checksum = md5 || asks_for(request, "x-ms-range-get-content-crc64");
    if (!range)
        return checksum ? sim_refuse(request, SIM_MISSING_HEADER, "Range") : sim_get_properties(request);

    guint64 first, last;
    if (!parse_range(range, &first, &last))
        return sim_refuse(request, SIM_BAD_HEADER, "Range");
    char shown[80];
    if (first >= node->size) {
        g_snprintf(shown, sizeof shown, "bytes */%" PRIu64, node->size);
        sim_reply_header(request, "Content-Range", shown);
        return SIM_BAD_RANGE;
    }
    last = MIN(last, node->size - 1);
    SimExtent extent = {node->fd, first, last - first + 1};
    if (checksum && extent.length > CHECKSUM_LIMIT)
        return sim_refuse(request, SIM_OUT_OF_RANGE, "a range with a checksum is at most 4 MiB");
    SimFault fault = checksum ? sim_reply_checksum(request, extent, md5) : SIM_OK;
    if (fault)
        return fault;

    /* In a partial reply Content-MD5 would describe the part. */
    sim_reply_header(request, request->api == SIM_BLOB ? "x-ms-blob-content-md5" : "x-ms-content-md5",
                     sim_node_attribute(node, "Content-MD5"));
    sim_attributes_set(node->attributes, "Content-MD5", NULL);
    g_snprintf(shown, sizeof shown, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, first, last, node->size);
    sim_reply_header(request, "Content-Range", shown);
    fault = sim_get_properties(request);
    request->status = 206;
    request->reply_file = extent;
    return fault;
}
