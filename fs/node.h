/* The names in use: a tree of counted nodes, which are the kernel's inodes. A node lives while the kernel, a call or a
 * child holds it, so the tree says nothing about what exists.
 * Threads: any thread may make any call. The tree's lock is never held outside these calls. */
#pragma once
#include "common/error.h"

typedef struct LgVolume LgVolume;

/* The first member of a volume's own node, which starts out zeroed. */
typedef struct LgNode {
    LgVolume *volume;
    uint64_t number; /* For st_ino. Never used twice. */

    /* Private. */
    struct LgNode *parent;
    char *name;
    GHashTable *children;
    uint64_t references;
    GList use;
} LgNode;

LgNode *lg_node_new_root(LgVolume *volume);

/* A new reference to the child of that name, made if there is none. */
LgNode *lg_node_child(LgNode *parent, const char *name);

/* As lg_node_child, but NULL if there is none. */
LgNode *lg_node_find(LgNode *parent, const char *name);

/* References to the children in use. */
GPtrArray *lg_node_children(LgNode *parent);

/* The path from the volume's root, which is "". */
char *lg_node_path(const LgNode *node);
char *lg_node_child_path(const LgNode *parent, const char *name);

/* Whether `node` is `folder` or lies below it. */
bool lg_node_is_within(const LgNode *node, const LgNode *folder);

/* Frees the node's name for another node. Its holders keep it, and it keeps its last path. */
void lg_node_detach(LgNode *node);

/* Gives the node a new name, detaching any node that had it. */
void lg_node_move(LgNode *node, LgNode *parent, const char *name);

LgNode *lg_node_ref(LgNode *node);
void lg_node_unref(LgNode *node);
void lg_node_drop(LgNode *node, uint64_t n_references);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgNode, lg_node_unref)

/* A new reference to the folder that holds a node other than a root, and a copy of the node's name in it. */
LgNode *lg_node_parent(LgNode *node, char **name);

/* The memory that the nodes of all trees may take, and what they do take. */
void lg_node_set_limit(size_t bytes);
size_t lg_node_bytes(void);

/* Past the limit, references to the least recently used nodes without children, whose holders should be asked to let
 * go. NULL if there is nothing to do. */
GPtrArray *lg_node_surplus(void);

/* Frees a whole tree, whoever holds it: the kernel does not give its references back at unmount. */
void lg_node_free_tree(LgNode *root);
