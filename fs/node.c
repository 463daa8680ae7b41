#include "fs/volume.h"

#include <string.h>

/* One lock for every tree: it is held for a hash lookup or a walk to the root, and no longer. */
static GMutex lock;
static uint64_t last_number;
static GHashTable *detached; /* Nodes with no name, which lg_node_free_tree() could not otherwise reach. */

static GQueue named; /* All but the roots and the detached, least recently used first. */
static size_t named_bytes, limit = SIZE_MAX;
static unsigned n_new; /* Since the last surplus. */

enum { NODE_OVERHEAD = 80 /* In its parent's table and the heap. */, SURPLUS_BATCH = 64 };

static size_t size_of(const LgVolume *volume) {
    return MAX(volume->ops->node_size, sizeof(LgNode));
}

static size_t cost_of(const LgNode *node) {
    return size_of(node->volume) + strlen(node->name) + NODE_OVERHEAD;
}

static void uncount(LgNode *node) {
    g_queue_unlink(&named, &node->use);
    named_bytes -= cost_of(node);
}

static void touch(LgNode *node) {
    g_queue_unlink(&named, &node->use);
    g_queue_push_tail_link(&named, &node->use);
}

static LgNode *allocate(LgVolume *volume) {
    LgNode *node = g_malloc0(size_of(volume));
    *node = (LgNode){.volume = volume, .number = ++last_number, .references = 1, .use.data = node};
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
    LgNode *node = parent->children ? g_hash_table_lookup(parent->children, name) : NULL;
    if (node)
        touch(node);
    return node;
}

static void attach(LgNode *node, LgNode *parent, const char *name) {
    if (!parent->children)
        parent->children = g_hash_table_new(g_str_hash, g_str_equal);
    node->parent = parent;
    node->name = g_strdup(name);
    parent->references++;
    g_hash_table_insert(parent->children, node->name, node);
    g_queue_push_tail_link(&named, &node->use);
    named_bytes += cost_of(node);
    n_new++;
}

static void unlist(LgNode *node) {
    if (g_hash_table_remove(detached, node))
        return;
    uncount(node);
    g_hash_table_remove(node->parent->children, node->name);
    if (!g_hash_table_size(node->parent->children))
        g_clear_pointer(&node->parent->children, g_hash_table_unref);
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

LgNode *lg_node_parent(LgNode *node, char **name) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    *name = g_strdup(node->name);
    node->parent->references++;
    return node->parent;
}

void lg_node_set_limit(size_t bytes) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    limit = bytes;
}

size_t lg_node_bytes(void) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    return named_bytes;
}

/* Two for each new node: enough to gain ground, and little work when the old ones are all in use. */
GPtrArray *lg_node_surplus(void) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    if (named_bytes <= limit)
        n_new = 0;
    if (n_new < SURPLUS_BATCH)
        return NULL;

    GPtrArray *nodes = g_ptr_array_new_with_free_func((GDestroyNotify)lg_node_unref);
    for (unsigned n = MIN(2 * n_new, named.length / 2); n > 0; n--) {
        LgNode *node = named.head->data;
        touch(node);
        if (node->children)
            continue;
        node->references++;
        g_ptr_array_add(nodes, node);
    }
    n_new = 0;
    return nodes;
}

static gboolean take_if_in_volume(void *node, void *value, void *nodes) {
    if (((LgNode *)node)->volume != ((LgNode *)g_ptr_array_index((GPtrArray *)nodes, 0))->volume)
        return FALSE;
    g_ptr_array_add(nodes, node);
    return TRUE;
}

static void take_child(void *name, void *node, void *nodes) {
    uncount(node);
    g_ptr_array_add(nodes, node);
}

void lg_node_free_tree(LgNode *root) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func((GDestroyNotify)destroy);
    g_ptr_array_add(nodes, root);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock); /* Released before the nodes are destroyed. */
    g_hash_table_foreach_remove(detached, take_if_in_volume, nodes);
    for (guint i = 0; i < nodes->len; i++) {
        const LgNode *node = nodes->pdata[i];
        if (node->children)
            g_hash_table_foreach(node->children, take_child, nodes);
    }
}
