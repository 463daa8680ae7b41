#include "tools/lakesim/flat.h"

#include "tools/lakesim/names.h"

#include <unistd.h>

bool sim_is_only_prefix(const char *path, const SimNode *node) {
    return sim_settings.flat && node->is_directory && sim_path_depth(path) > 1 && !sim_node_attribute(node, SIM_WRITER);
}

bool sim_has_children(const char *directory) {
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    return entries && g_dir_read_name(entries);
}

static void remove_empty_prefixes(const char *path) {
    g_autofree char *parent = g_strdup(path);
    g_auto(SimNode) node = {0};
    do
        *strrchr(parent, '/') = '\0';
    while (!sim_store_stat(parent, &node) && sim_is_only_prefix(parent, &node) && rmdir(parent) == 0);
}

SimFault sim_flat_remove(const char *path, SimNode *node) {
    if (node->is_directory && sim_has_children(path)) {
        g_hash_table_remove_all(node->attributes);
        return sim_store_save(node, false);
    }
    SimFault fault = sim_store_remove(path, node, false);
    if (!fault)
        remove_empty_prefixes(path);
    return fault;
}
