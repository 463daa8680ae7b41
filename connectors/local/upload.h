/* Inside the local connector: files are written with no name, and get theirs in one step. See store_ops.h. */
#pragma once
#include "connectors/store_ops.h"

LgUpload *lg_local_upload_begin(LgStore *store, const char *path, const LgObject *base, GCancellable *cancel,
                                GError **error);
gboolean lg_local_upload_block(LgUpload *upload, unsigned index, uint64_t offset, GPtrArray *content,
                               GCancellable *cancel, GError **error);
LgObject *lg_local_upload_commit(LgUpload *upload, unsigned n_blocks, const LgCommit *commit, GCancellable *cancel,
                                 GError **error);
void lg_local_upload_free(LgUpload *upload);
