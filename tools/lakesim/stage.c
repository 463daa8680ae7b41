#include "tools/lakesim/stage.h"

static GHashTable *stages, *block_lists;

static void create_tables(void) {
    if (stages)
        return;
    stages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)sim_stage_free);
    block_lists = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
}

/* No path begins with a slash, so the two kinds of key cannot meet. */
static char *stage_key(const char *path, const SimNode *file) {
    create_tables();
    return path ? g_strdup(path) : g_strdup_printf("/%" G_GINT64_FORMAT, file->identity);
}

SimStage *sim_stage_find(const char *path, const SimNode *file) {
    g_autofree char *key = stage_key(path, file);
    return g_hash_table_lookup(stages, key);
}

SimFault sim_stage_ensure(const char *path, const SimNode *file, SimStage **stage) {
    if ((*stage = sim_stage_find(path, file)))
        return SIM_OK;
    SimSpool *spool = NULL;
    SimFault fault = sim_spool_new(&spool);
    if (fault)
        return fault;
    *stage = g_new(SimStage, 1);
    **stage = (SimStage){spool, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         g_array_new(FALSE, FALSE, sizeof(SimAppend))};
    g_hash_table_insert(stages, stage_key(path, file), *stage);
    return SIM_OK;
}

SimStage *sim_stage_take(const char *path, const SimNode *file) {
    g_autofree char *key = stage_key(path, file);
    g_autofree void *old_key = NULL;
    void *stage = NULL;
    g_hash_table_steal_extended(stages, key, &old_key, &stage);
    return stage;
}

void sim_stage_free(SimStage *stage) {
    sim_spool_unref(stage->spool);
    g_hash_table_unref(stage->blocks);
    g_array_unref(stage->appends);
    g_free(stage);
}

void sim_stage_add_names(const char *directory, GPtrArray *names) {
    create_tables();
    GHashTableIter each;
    g_hash_table_iter_init(&each, stages);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *parent = g_path_get_dirname(path);
        if (g_str_equal(parent, directory) && !g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(names, g_path_get_basename(path));
    }
}

GArray *sim_committed_blocks(const SimNode *file) {
    create_tables();
    /* A file rewritten in the folder keeps its identity but loses its writer. */
    return sim_node_attribute(file, SIM_WRITER) ? g_hash_table_lookup(block_lists, &file->identity) : NULL;
}

void sim_remember_blocks(const SimNode *file, GArray *blocks) {
    create_tables();
    g_hash_table_insert(block_lists, g_memdup2(&file->identity, sizeof file->identity), g_array_ref(blocks));
}

void sim_stage_forget(const char *path, const SimNode *file) {
    g_autofree char *key = stage_key(NULL, file);
    g_hash_table_remove(stages, key);
    g_hash_table_remove(stages, path);
    g_hash_table_remove(block_lists, &file->identity);
}
