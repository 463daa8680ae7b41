/* Inside the Azure connector: the last steps of a write, which small and large files share. */
#pragma once
#include "connectors/azure/access.h"

/* What a write stores. */
typedef struct {
    uint64_t size;
    const LgCommit *commit;
    const LgLegacy *legacy;
} LgWrite;

/* Sends `call`, a Put Blob or Put Block List that makes the file `path`. */
LgObject *lg_write_in_place(const LgWrite *write, LgCall *call, const char *path, GCancellable *cancel, GError **error);

/* Sends `call`, which makes the file `temporary`, and renames that to `path`. A failure leaves `path` as it was. */
LgObject *lg_write_by_rename(const LgWrite *write, LgCall *call, const char *temporary, const char *path,
                             GCancellable *cancel, GError **error);

/* A flat account would let a file take the name of a folder, and so hide all that is in it. */
gboolean lg_write_check_name_is_no_folder(LgLake *lake, const char *path, const LgCommit *commit, GCancellable *cancel,
                                          GError **error);
