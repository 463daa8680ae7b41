/* What the server holds in memory about files: uncommitted data and block lists. Call with the store locked. */
#pragma once
#include "tools/lakesim/store.h"

typedef struct {
    SimSpool *spool;
    GHashTable *blocks; /* Id to SimExtent. */
    GArray *appends;    /* SimAppend, oldest first. */
} SimStage;

typedef struct {
    uint64_t position;
    SimExtent bytes;
} SimAppend;

typedef struct {
    char id[89]; /* Base64 of at most 64 bytes. */
    uint64_t length;
} SimBlock;

/* Blocks are staged on a name, and appends on a file: each passes NULL for the other. NULL if there is no stage. */
SimStage *sim_stage_find(const char *path, const SimNode *file);
SimFault sim_stage_ensure(const char *path, const SimNode *file, SimStage **stage);
SimStage *sim_stage_take(const char *path, const SimNode *file);
void sim_stage_free(SimStage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimStage, sim_stage_free)

/* Adds the names directly in `directory` that have staged blocks but no file. */
void sim_stage_add_names(const char *directory, GPtrArray *names);

/* The SimBlocks that `file` was committed from, or NULL. */
GArray *sim_committed_blocks(const SimNode *file);
void sim_remember_blocks(const SimNode *file, GArray *blocks);

/* Drops the stages and blocks of a file that is gone. */
void sim_stage_forget(const char *path, const SimNode *file);
