/* Steps that writes share across the two APIs. */
#include "tools/lakesim/conditions.h"
#include "tools/lakesim/names.h"
#include "tools/lakesim/operations.h"

SimFault sim_commit(SimRequest *request, SimSpool *spool, GArray *extents, GHashTable *attributes, bool same_file) {
    SimNode before = request->node;
    g_autoptr(SimSpool) whole = NULL;
    sim_store_unlock();
    SimFault fault = sim_spool_assemble(spool, extents, &whole);
    sim_store_lock();
    if (fault || (fault = sim_store_open(request->path, &request->node)))
        return fault;
    if (!sim_store_is_directory(request->filesystem))
        return SIM_NO_FILESYSTEM;
    if (same_file && !g_str_equal(before.etag, request->node.etag))
        return request->node.exists ? SIM_CONDITION_NOT_MET : SIM_NO_PATH;
    if ((fault = sim_check_conditions(request, &request->node, SIM_TO_CREATE)))
        return fault;
    return sim_store_publish(request->path, whole, attributes, &request->node);
}

SimFault sim_open_source(SimRequest *request, const char *encoded, char **path, SimNode *source) {
    /* Microsoft's SDKs disagree on whether a rename's source begins with a path-style account. */
    if (sim_path_from_url(encoded, request->api == SIM_DFS, path) || sim_path_depth(*path) < 2)
        return SIM_BAD_SOURCE_URI;
    SimFault fault = sim_store_open(*path, source);
    if (fault)
        return fault;
    return source->exists ? sim_check_conditions(request, source, SIM_AS_SOURCE) : SIM_NO_SOURCE;
}
