/* What a mapping has saved between runs: named values, and a ledger of the files that it has loaded.
 * Reads see the last published run. Changes are only noted here; they are stored with the run's publication, all or
 * none. Threads: any thread may make any call. */
#pragma once
#include "mapping/jobs/journal.h"

typedef struct LgSaved LgSaved;

/* What the names of a topic's offsets start with. Where one is absent a consumer group's stands in, so a reset gives
 * each the second value instead of removing it. */
#define LG_SAVED_OFFSET "offset:"
#define LG_SAVED_EARLIEST "earliest"

/* Loads the values of `mapping`. With a NULL `journal`, nothing has been saved. */
LgSaved *lg_saved_open(LgJournal *journal, const char *mapping, GError **error);
void lg_saved_free(LgSaved *saved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSaved, lg_saved_free)

const char *lg_saved_mapping(const LgSaved *saved);

/* Name to value, both text. Borrowed. */
GHashTable *lg_saved_values(LgSaved *saved);

/* The spelling under which `name` is saved, case aside; else `name`. One parameter must never have two values. */
const char *lg_saved_spelling(LgSaved *saved, const char *name);

/* A NULL `value` removes the name. */
void lg_saved_set(LgSaved *saved, const char *name, const char *value);

/* Path to ETag for every file that `source` has loaded or skipped. The caller frees it. */
GHashTable *lg_saved_ledger(LgSaved *saved, const char *source, GError **error);

/* The sources whose ledgers hold `path`, as strings. */
GPtrArray *lg_saved_sources(LgSaved *saved, const char *path, GError **error);

gboolean lg_saved_count_files(LgSaved *saved, uint64_t *count, GError **error);

/* A NULL `etag` forgets the path. */
void lg_saved_mark(LgSaved *saved, const char *source, const char *path, const char *etag);

/* Forgets the changes noted so far, for an attempt that is discarded. */
void lg_saved_discard(LgSaved *saved);

/* Stores the noted changes now, outside any run. */
gboolean lg_saved_store(LgSaved *saved, GError **error);

/* Removes all that the mapping has saved. */
gboolean lg_saved_reset(LgSaved *saved, GError **error);

/* For publishing. The last two belong inside a transaction: the first sets the noted changes aside in the journal under
 * a publication's id, and the second makes them what `mapping` has saved. */
gboolean lg_saved_has_changes(LgSaved *saved);
gboolean lg_saved_hold(LgSaved *saved, const char *publication, GError **error);
gboolean lg_saved_release(LgDatabase *database, const char *mapping, const char *publication, GError **error);
