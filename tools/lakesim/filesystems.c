/* The account and its filesystems, which the Blob API calls containers. */
#include "tools/lakesim/conditions.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/properties.h"

SimFault sim_get_account(SimRequest *request) {
    sim_reply_header(request, "x-ms-sku-name", "Standard_LRS");
    sim_reply_header(request, "x-ms-account-kind", "StorageV2");
    sim_reply_header(request, "x-ms-is-hns-enabled", sim_settings.flat ? "false" : "true");
    return SIM_OK;
}

SimFault sim_create_filesystem(SimRequest *request) {
    if (sim_store_is_directory(request->path))
        return SIM_FILESYSTEM_EXISTS;
    g_autoptr(GHashTable) attributes = sim_attributes_new();
    SimFault fault = sim_take_metadata(request, attributes);
    return fault ? fault : sim_store_make_directory(request->path, attributes, &request->node);
}

SimFault sim_get_filesystem(SimRequest *request) {
    sim_reply_metadata(request);
    if (request->api == SIM_DFS) {
        sim_reply_header(request, "x-ms-namespace-enabled", "true");
    } else {
        sim_reply_header(request, "x-ms-lease-status", "unlocked");
        sim_reply_header(request, "x-ms-lease-state", "available");
    }
    return SIM_OK;
}

SimFault sim_delete_filesystem(SimRequest *request) {
    return sim_store_remove(request->path, &request->node, true);
}
