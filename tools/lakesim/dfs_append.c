/* Append and flush. */
#include "common/units.h"
#include "tools/lakesim/body.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/properties.h"
#include "tools/lakesim/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define APPEND_LIMIT (4000 * LG_MIB)

static SimFault check_target(SimRequest *request, SimFault if_blob, guint64 *position) {
    const char *text = sim_parameter(request, "position");
    if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, position, NULL))
        return sim_refuse(request, text ? SIM_BAD_PARAMETER : SIM_MISSING_PARAMETER, "position");
    if (request->node.is_directory)
        return SIM_PATH_CONFLICT;
    return g_strcmp0(sim_node_attribute(&request->node, SIM_WRITER), "blob") == 0 ? if_blob : SIM_OK;
}

static int compare_positions(gconstpointer left, gconstpointer right) {
    uint64_t first = ((const SimAppend *)left)->position, second = ((const SimAppend *)right)->position;
    return (first > second) - (first < second);
}

/* Collects the appends that fill `from` to `to` exactly. Of two at one position the later counts. */
static bool plan_flush(GArray *appends, uint64_t from, uint64_t to, GArray *extents) {
    g_array_sort(appends, compare_positions); /* Stable. */
    for (guint i = 0; i < appends->len && from < to; i++) {
        const SimAppend *append = &g_array_index(appends, SimAppend, i);
        if (append->position != from || (i + 1 < appends->len && append[1].position == from))
            continue;
        g_array_append_val(extents, append->bytes);
        from += append->bytes.length;
    }
    return from == to;
}

/* Readers send only as much as the file held when they opened it under the lock, so they never see a part. */
static SimFault extend_in_place(SimRequest *request, const GArray *extents) {
    int fd = open(request->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return sim_fault_from_errno(errno);
    SimFault fault = sim_extents_copy(extents, fd, request->node.size);
    if (fault && ftruncate(fd, request->node.size) != 0)
        fault = sim_fault_from_errno(errno);
    close(fd);
    return fault ? fault : sim_store_save(&request->node, true);
}

static SimFault flush_to(SimRequest *request, uint64_t position) {
    SimNode *node = &request->node;
    const SimStage *found = sim_stage_find(NULL, node);
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(SimExtent));
    if (found ? !plan_flush(found->appends, node->size, position, extents) : position != node->size)
        return SIM_BAD_FLUSH_POSITION;
    sim_attributes_set(node->attributes, SIM_WRITER, "dfs");
    sim_take_content_headers(request, node->attributes);
    if (!found || sim_parameter_is(request, "retainUncommittedData", "true"))
        return extend_in_place(request, extents);

    g_autoptr(SimStage) stage = sim_stage_take(NULL, node);
    if (node->size > 0)
        return extend_in_place(request, extents);
    g_autoptr(GHashTable) attributes = g_hash_table_ref(node->attributes);
    return sim_commit(request, stage->spool, extents, attributes, true);
}

SimFault sim_expect_append(SimRequest *request) {
    if (sim_switch(SIM_APPEND_FLUSH_REFUSED) && sim_parameter_is(request, "flush", "true"))
        return sim_refuse(request, SIM_BAD_PARAMETER, "flush");
    guint64 position;
    SimStage *stage;
    SimFault fault;
    if ((fault = check_target(request, SIM_APPEND_TO_BLOB, &position)) ||
        (fault = sim_stage_ensure(NULL, &request->node, &stage)))
        return fault;
    return sim_body_to_spool(request, stage->spool, APPEND_LIMIT);
}

SimFault sim_append(SimRequest *request) {
    if (request->body->extent.length == 0)
        return sim_refuse(request, SIM_BAD_HEADER, "Content-Length");
    SimAppend append = {0};
    SimStage *stage;
    SimFault fault;
    if ((fault = check_target(request, SIM_APPEND_TO_BLOB, &append.position)) ||
        (fault = sim_stage_ensure(NULL, &request->node, &stage)) ||
        (fault = sim_body_settle(request->body, stage->spool, &append.bytes)))
        return fault;
    g_array_append_val(stage->appends, append);
    if (!sim_parameter_is(request, "flush", "true"))
        return SIM_OK;
    if ((fault = flush_to(request, append.position + append.bytes.length)))
        return fault;
    sim_reply_version(request, &request->node);
    return SIM_OK;
}

SimFault sim_flush(SimRequest *request) {
    guint64 position = 0;
    SimFault fault = check_target(request, SIM_FLUSH_OF_BLOB, &position);
    return fault ? fault : flush_to(request, position);
}
