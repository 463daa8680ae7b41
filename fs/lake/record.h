/* What a later mount needs to know about a staged file. Every later release must read it: docs/recovery.md has the
 * format, and tests/mount/state-v1 a sample. */
#pragma once
#include "connectors/store.h"

typedef enum {
    LG_RECORD_CHANGED,    /* It has bytes that the store lacks, and may be half written. */
    LG_RECORD_COMMITTING, /* It is whole, and on its way to the store. */
    LG_RECORD_STORED,
    LG_RECORD_REMOVED,
} LgRecordState;

typedef struct {
    LgRecordState state;
    char *connection, *url; /* The URL of its root tells one connection from another of the same name. */
    char *path;
    uint64_t from; /* The bytes before this are not in the staged file, but in the version that `etag` names. */

    /* While committing. */
    char *etag; /* The version to replace. NULL if the name must be free. */
    char *tag;
    LgAttributes attributes;
    uint64_t size, checksum; /* The CRC-64 of the bytes between `from` and `size`. */
} LgRecord;

/* Does not sync: a record that a power cut has damaged fails to load. */
gboolean lg_record_save(const LgRecord *record, const char *file, GError **error);

/* `record` starts out zeroed, and needs clearing either way. LG_ERROR_DATA if it is damaged or missing. */
gboolean lg_record_load_file(LgRecord *record, const char *file, GError **error);

void lg_record_clear(LgRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgRecord, lg_record_clear)
