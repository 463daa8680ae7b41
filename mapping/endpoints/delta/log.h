/* The files of a table's _delta_log, for snapshot.c and checkpoint.c. */
#pragma once
#include "mapping/endpoints/delta/snapshot.h"

/* Where the log's file `name` is in the store. */
char *lg_delta_log_path(const char *root, const char *name);

/* What must be replayed to reach `version`. */
typedef struct {
    int64_t version;
    GPtrArray *checkpoint; /* LgObject: its parts, if any. */
    int64_t first_commit;  /* The one after the checkpoint. */
    GHashTable *commits;   /* LgObject by path. One made during the listing may be missing. */
} LgDeltaSegment;

gboolean lg_delta_segment_find(const LgDeltaTable *table, int64_t version, LgDeltaSegment *out, GError **error);
void lg_delta_segment_clear(LgDeltaSegment *segment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgDeltaSegment, lg_delta_segment_clear)

/* The array of actions in a JSON or Parquet file of the log. */
json_t *lg_delta_actions_read(const LgDeltaTable *table, const LgObject *file, GError **error);

/* The same for a part of a checkpoint, with those of its sidecars. */
json_t *lg_delta_checkpoint_read(const LgDeltaTable *table, const LgObject *part, GError **error);

/* Refuses a version or a reader feature that lakegate lacks. The snapshot need not have its schema yet. */
gboolean lg_delta_check_readable(const LgDeltaSnapshot *snapshot, GError **error);

/* A member that is a string, or NULL. */
static inline const char *lg_delta_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* A member that is a whole number, or 0. */
static inline int64_t lg_delta_number(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}
