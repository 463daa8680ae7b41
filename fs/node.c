#include "fs/volume.h"

#include <string.h>

/* One lock for every tree: it is held for a hash lookup or a walk to the root, and no longer. */
static GMutex lock;
static uint64_t last_number;
static GHashTable *detached; /* Nodes with no name, which lg_node_free_tree() could not otherwise reach. */

static LgNode *allocate(LgVolume *volume) {
    LgNode *node = g_malloc0(MAX(volume->ops->node_size, sizeof(LgNode)));
    *node = (LgNode){.volume = volume, .number = ++last_number, .references = 1};
    return node;
}

static void destroy(LgNode *node) {
    if (node->volume->ops->clear_node)
        node->volume->ops->clear_node(node);
    g_clear_pointer(&node->children, g_hash_table_unref);
    g_free(node->name);
    g_free(node);
}

static LgNode *find(const LgNode *parent, const char *name) {
    return parent->children ? g_hash_table_lookup(parent->children, name) : NULL;
}

static void attach(LgNode *node, LgNode *parent, const char *name) {
    if (!parent->children)
        parent->children = g_hash_table_new(g_str_hash, g_str_equal);
    node->parent = parent;
    node->name = g_strdup(name);
    parent->references++;
    g_hash_table_insert(parent->children, node->name, node);
}

static void unlist(LgNode *node) {
    if (!g_hash_table_remove(detached, node))
        g_hash_table_remove(node->parent->children, node->name);
}

static void detach(LgNode *node) {
    unlist(node);
    g_hash_table_add(detached, node);
}

LgNode *lg_node_new_root(LgVolume *volume) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    if (!detached)
        detached = g_hash_table_new(NULL, NULL);
    return allocate(volume);
}

LgNode *lg_node_child(LgNode *parent, const char *name) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    LgNode *node = find(parent, name);
    if (node)
        node->references++;
    else
        attach(node = allocate(parent->volume), parent, name);
    return node;
}

LgNode *lg_node_find(LgNode *parent, const char *name) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    LgNode *node = find(parent, name);
    if (node)
        node->references++;
    return node;
}

GPtrArray *lg_node_children(LgNode *parent) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    GPtrArray *children = g_ptr_array_new_with_free_func((GDestroyNotify)lg_node_unref);
    if (!parent->children)
        return children;

    GHashTableIter at;
    LgNode *child;
    for (g_hash_table_iter_init(&at, parent->children); g_hash_table_iter_next(&at, NULL, (void **)&child);) {
        child->references++;
        g_ptr_array_add(children, child);
    }
    return children;
}

char *lg_node_child_path(const LgNode *parent, const char *name) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    GString *path = g_string_new(name);
    for (const LgNode *node = parent; node->parent; node = node->parent) {
        if (path->len)
            g_string_prepend_c(path, '/');
        g_string_prepend(path, node->name);
    }
    return g_string_free(path, FALSE);
}

char *lg_node_path(const LgNode *node) {
    return lg_node_child_path(node, "");
}

bool lg_node_is_within(const LgNode *node, const LgNode *folder) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    while (node && node != folder)
        node = node->parent;
    return node != NULL;
}

void lg_node_detach(LgNode *node) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    detach(node);
}

void lg_node_move(LgNode *node, LgNode *parent, const char *name) {
    g_mutex_lock(&lock);
    LgNode *old_parent = node->parent, *replaced = find(parent, name);
    g_autofree char *old_name = node->name;
    if (replaced)
        detach(replaced);
    unlist(node);
    attach(node, parent, name);
    g_mutex_unlock(&lock);
    lg_node_unref(old_parent);
}

LgNode *lg_node_ref(LgNode *node) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    node->references++;
    return node;
}

void lg_node_drop(LgNode *node, uint64_t n_references) {
    for (; node; n_references = 1) {
        g_mutex_lock(&lock);
        LgNode *parent = node->parent;
        bool last = (node->references -= n_references) == 0 && parent;
        if (last)
            unlist(node);
        g_mutex_unlock(&lock);
        if (!last)
            return;
        destroy(node);
        node = parent;
    }
}

void lg_node_unref(LgNode *node) {
    lg_node_drop(node, 1);
}

static gboolean take_if_in_volume(void *node, void *value, void *nodes) {
    if (((LgNode *)node)->volume != ((LgNode *)g_ptr_array_index((GPtrArray *)nodes, 0))->volume)
        return FALSE;
    g_ptr_array_add(nodes, node);
    return TRUE;
}

static void take_child(void *name, void *node, void *nodes) {
    g_ptr_array_add(nodes, node);
}

void lg_node_free_tree(LgNode *root) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func((GDestroyNotify)destroy);
    g_ptr_array_add(nodes, root);
    g_mutex_lock(&lock);
    g_hash_table_foreach_remove(detached, take_if_in_volume, nodes);
    g_mutex_unlock(&lock);
    for (guint i = 0; i < nodes->len; i++) {
        const LgNode *node = nodes->pdata[i];
        if (node->children)
            g_hash_table_foreach(node->children, take_child, nodes);
    }
}
