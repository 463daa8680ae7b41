/* The backing folder, which is the process's working directory. A path is "<filesystem>/<name>", already checked.
 * Threads: hold the lock from loading a node until the change that depends on it is made. */
#pragma once
#include "tools/lakesim/spool.h"

#include <stdbool.h>

/* Attributes are text by name. A name is that of the header which shows the value, or one of these. */
#define SIM_WRITER "@writer" /* "dfs" or "blob". Absent for a file put straight into the folder, which suits both. */
#define SIM_STICKY "@sticky"

typedef struct {
    bool exists, is_directory;
    uint64_t size;
    int64_t created, modified; /* Nanoseconds since 1970. */
    int64_t identity;          /* Kept by renames and appends, never by a replacement. */
    char etag[20];             /* Without quotes. */
    GHashTable *attributes;
    int fd; /* Positive once opened. */
} SimNode;

void sim_node_clear(SimNode *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimNode, sim_node_clear)

GHashTable *sim_attributes_new(void);
void sim_attributes_set(GHashTable *attributes, const char *name, const char *value);
const char *sim_node_attribute(const SimNode *node, const char *name);

void sim_store_lock(void);
void sim_store_unlock(void);

bool sim_store_is_directory(const char *path);

/* Both replace what `node`, zeroed at first, held. A missing path is no fault: it leaves `exists` false. */
SimFault sim_store_stat(const char *path, SimNode *node);
SimFault sim_store_open(const char *path, SimNode *node);

/* Saves the attributes of an open node. With `touch` it gets a new ETag, which `node` then shows. */
SimFault sim_store_save(SimNode *node, bool touch);

/* Makes `content` the file at `path` in one step, creating its parents. `node` is the open node there, if any, and
 * becomes the new one. */
SimFault sim_store_publish(const char *path, SimSpool *content, GHashTable *attributes, SimNode *node);

/* Creates a directory and its parents, or keeps the one that is there, and opens it as `node`. */
SimFault sim_store_make_directory(const char *path, GHashTable *attributes, SimNode *node);

/* Lets go of the open `node`, and of all that is staged for it, once `path` no longer names it. */
void sim_store_discard(const char *path, SimNode *node);

/* Removes the open `node`. A whole tree vanishes at once; the lock is then let go while its space is freed. */
SimFault sim_store_remove(const char *path, SimNode *node, bool recursive);
