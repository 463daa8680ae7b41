/* Put Block, Put Block List and Get Block List. */
#include "common/units.h"
#include "tools/lakesim/body.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/properties.h"
#include "tools/lakesim/stage.h"

#include <inttypes.h>

#define BLOCK_LIMIT (4000 * LG_MIB)
#define MOST_COMMITTED 50000
#define MOST_STAGED 100000

static SimFault check_takes_blocks(const SimNode *node) {
    if (node->is_directory)
        return SIM_PATH_CONFLICT;
    if (node->exists && sim_switch(SIM_BLOCKS_REFUSED_OVER_ANY_FILE))
        return SIM_BLOCKS_ON_DFS_FILE;
    return g_strcmp0(sim_node_attribute(node, SIM_WRITER), "dfs") == 0 ? SIM_BLOCKS_ON_DFS_FILE : SIM_OK;
}

SimFault sim_expect_block(SimRequest *request) {
    const char *id = sim_parameter(request, "blockid");
    if (!id)
        return sim_refuse(request, SIM_MISSING_PARAMETER, "blockid");
    if (sim_base64_length(id) < 1 || sim_base64_length(id) > 64)
        return sim_refuse(request, SIM_BAD_PARAMETER, "blockid");
    if (sim_header(request, "x-ms-copy-source"))
        return sim_refuse(request, SIM_UNSUPPORTED_HEADER, "x-ms-copy-source");
    if (g_strcmp0(sim_header(request, "Content-Length"), "0") == 0)
        return sim_refuse(request, SIM_BAD_HEADER, "Content-Length");
    SimStage *stage;
    SimFault fault;
    if ((fault = check_takes_blocks(&request->node)) || (fault = sim_stage_ensure(request->path, NULL, &stage)))
        return fault;
    return sim_body_to_spool(request, stage->spool, BLOCK_LIMIT);
}

SimFault sim_put_block(SimRequest *request) {
    const char *id = sim_parameter(request, "blockid");
    SimStage *stage;
    SimFault fault;
    if ((fault = check_takes_blocks(&request->node)) || (fault = sim_stage_ensure(request->path, NULL, &stage)))
        return fault;
    GHashTableIter each;
    void *other;
    g_hash_table_iter_init(&each, stage->blocks);
    if (g_hash_table_iter_next(&each, &other, NULL) && sim_base64_length(other) != sim_base64_length(id))
        return SIM_BAD_BLOCK;
    if (g_hash_table_size(stage->blocks) >= MOST_STAGED && !g_hash_table_contains(stage->blocks, id))
        return SIM_TOO_MANY_BLOCKS;
    SimExtent extent;
    if ((fault = sim_body_settle(request->body, stage->spool, &extent)))
        return fault;
    g_hash_table_insert(stage->blocks, g_strdup(id), g_memdup2(&extent, sizeof extent));
    return SIM_OK;
}

/* A block list, resolved as it is parsed. */
typedef struct {
    GHashTable *staged, *committed; /* Id to SimExtent. `staged` may be NULL. */
    GArray *extents, *blocks;
    GString *id;
    bool has_root, reuses;
    SimFault fault;
} Plan;

static void begin_element(GMarkupParseContext *context, const char *name, const char **names, const char **values,
                          gpointer data, GError **error) {
    g_string_truncate(((Plan *)data)->id, 0);
}

static void take_text(GMarkupParseContext *context, const char *text, gsize length, gpointer data, GError **error) {
    g_string_append_len(((Plan *)data)->id, text, length);
}

static SimFault plan_block(Plan *plan, const char *kind) {
    bool latest = g_str_equal(kind, "Latest"), committed = g_str_equal(kind, "Committed");
    if (!latest && !committed && !g_str_equal(kind, "Uncommitted"))
        return SIM_BAD_XML;
    const SimExtent *extent = plan->staged && !committed ? g_hash_table_lookup(plan->staged, plan->id->str) : NULL;
    if (!extent && (latest || committed)) {
        extent = g_hash_table_lookup(plan->committed, plan->id->str);
        plan->reuses = true;
    }
    if (!extent || (plan->blocks->len > 0 && strlen(g_array_index(plan->blocks, SimBlock, 0).id) != plan->id->len))
        return SIM_BAD_BLOCK_LIST;
    if (plan->blocks->len == MOST_COMMITTED)
        return SIM_BLOCK_LIST_TOO_LONG;
    SimBlock block = {.length = extent->length};
    g_strlcpy(block.id, plan->id->str, sizeof block.id);
    g_array_append_val(plan->blocks, block);
    g_array_append_vals(plan->extents, extent, 1);
    return SIM_OK;
}

static void end_element(GMarkupParseContext *context, const char *name, gpointer data, GError **error) {
    Plan *plan = data;
    if (g_str_equal(name, "BlockList"))
        plan->has_root = true;
    else if (!plan->fault)
        plan->fault = plan_block(plan, name);
}

static GHashTable *committed_extents(const SimNode *node) {
    GHashTable *extents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const GArray *blocks = sim_committed_blocks(node);
    uint64_t offset = 0;
    for (guint i = 0; blocks && i < blocks->len; i++) {
        const SimBlock *block = &g_array_index(blocks, SimBlock, i);
        SimExtent extent = {node->fd, offset, block->length};
        g_hash_table_insert(extents, g_strdup(block->id), g_memdup2(&extent, sizeof extent));
        offset += block->length;
    }
    return extents;
}

SimFault sim_put_block_list(SimRequest *request) {
    g_autoptr(GHashTable) attributes = NULL;
    SimFault fault;
    if ((fault = check_takes_blocks(&request->node)) || (fault = sim_take_attributes(request, false, &attributes)))
        return fault;

    const SimStage *found = sim_stage_find(request->path, NULL);
    g_autoptr(GHashTable) committed = committed_extents(&request->node);
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(SimExtent));
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(SimBlock));
    g_autoptr(GString) id = g_string_new(NULL);
    Plan plan = {found ? found->blocks : NULL, committed, extents, blocks, id};
    static const GMarkupParser parser = {begin_element, end_element, take_text};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &plan, NULL);
    const GString *xml = request->body->text;
    if (!g_markup_parse_context_parse(context, xml->str, xml->len, NULL) ||
        !g_markup_parse_context_end_parse(context, NULL) || !plan.has_root)
        return SIM_BAD_XML;
    if (plan.fault)
        return plan.fault;

    g_autoptr(SimStage) stage = sim_stage_take(request->path, NULL);
    if ((fault = sim_commit(request, stage ? stage->spool : NULL, extents, attributes, plan.reuses)))
        return fault;
    sim_remember_blocks(&request->node, blocks);
    return SIM_OK;
}

static void show_block(SimRequest *request, const char *id, uint64_t length) {
    g_string_append_printf(request->reply, "<Block><Name>%s</Name><Size>%" PRIu64 "</Size></Block>", id, length);
}

static void show_committed(SimRequest *request) {
    const GArray *blocks = sim_committed_blocks(&request->node);
    g_string_append(request->reply, "<CommittedBlocks>");
    for (guint i = 0; blocks && i < blocks->len; i++)
        show_block(request, g_array_index(blocks, SimBlock, i).id, g_array_index(blocks, SimBlock, i).length);
    g_string_append(request->reply, "</CommittedBlocks>");
}

static void show_staged(SimRequest *request, const SimStage *stage) {
    g_autoptr(GList) ids = stage ? g_list_sort(g_hash_table_get_keys(stage->blocks), (GCompareFunc)strcmp) : NULL;
    g_string_append(request->reply, "<UncommittedBlocks>");
    for (GList *id = ids; id; id = id->next)
        show_block(request, id->data, ((SimExtent *)g_hash_table_lookup(stage->blocks, id->data))->length);
    g_string_append(request->reply, "</UncommittedBlocks>");
}

SimFault sim_get_block_list(SimRequest *request) {
    const SimStage *stage = sim_stage_find(request->path, NULL);
    if (!request->node.exists && !stage)
        return SIM_NO_PATH;
    bool all = sim_parameter_is(request, "blocklisttype", "all");
    bool staged = sim_parameter_is(request, "blocklisttype", "uncommitted");
    g_autofree char *size = g_strdup_printf("%" PRIu64, request->node.size);
    sim_reply_header(request, "x-ms-blob-content-length", size);
    sim_reply_xml(request);
    g_string_append(request->reply, "<BlockList>");
    if (!staged)
        show_committed(request);
    if (staged || all)
        show_staged(request, stage);
    g_string_append(request->reply, "</BlockList>");
    return SIM_OK;
}
