/* A file written front to back. Blocks go up in parallel while the caller goes on; a file of one block is one request.
 * Threads: one at a time. */
#pragma once
#include "connectors/store.h"

typedef struct LgOutput LgOutput;

typedef struct {
    uint64_t block_size;  /* Grows as needed to stay under LG_UPLOAD_MAX_BLOCKS. */
    unsigned concurrency; /* Blocks in flight. */
    const LgObject *base; /* The version to append to, or NULL. It is reused if the store can, else copied. */
    bool is_new;          /* See lg_upload_expect_new(). */
    const char *tag;      /* See lg_upload_expect_tag(). May be NULL. */
} LgOutputOptions;

/* Sends nothing yet. */
LgOutput *lg_output_new(LgStore *store, const char *path, const LgOutputOptions *options, GCancellable *cancel);

/* Adds `bytes`, holding a reference until they are sent. Waits while `concurrency` blocks are in flight. */
gboolean lg_output_write(LgOutput *output, GBytes *bytes, GError **error);

/* Sends the rest and publishes the file. */
LgObject *lg_output_commit(LgOutput *output, const LgCommit *commit, GError **error);

/* Before a commit, this abandons the file and leaves nothing behind. */
void lg_output_free(LgOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgOutput, lg_output_free)
