/* A publication as the journal holds it: enough for another process to finish it or to clear it away.
 * Threads: one at a time. */
#pragma once
#include "mapping/jobs/run.h"
#include "mapping/jobs/saved.h"
#include "mapping/publish/action.h"

typedef enum {
    LG_STAGE_STAGING,    /* Nothing is visible, and nothing will be. */
    LG_STAGE_COMMITTING, /* The commit of a table, a transaction or the first file decides whether it is published. */
    LG_STAGE_FORWARD,    /* It is published, but not all of it is in place. */
    LG_STAGE_PUBLISHED,  /* All is in place and saved. Temporary files may remain. */
} LgStage;

typedef struct {
    LgDatabase *database;
    char *id; /* A UUID, and the tag of all that it writes. */
    char *mapping, *name, *config_path;
    uint64_t number;
    LgStage stage;
    char *problem;      /* What could not be done, or NULL. */
    GArray *staging;    /* LgSpot: its temporary folders. */
    GPtrArray *actions; /* LgAction. */
    bool has_changes;   /* To what the mapping has saved. */
    bool is_journalled;
} LgRecord;

static inline gboolean lg_record_is_settled(const LgRecord *record) {
    return record->stage == LG_STAGE_STAGING || record->stage == LG_STAGE_PUBLISHED;
}

/* Its first action of that kind, or NULL. */
const LgAction *lg_record_find(const LgRecord *record, LgActionKind kind);

/* Journals nothing yet. */
LgRecord *lg_record_new(const LgRun *run, const char *config_path);

/* The records of `mapping`, oldest first. Their spots have no store. */
GPtrArray *lg_record_load(LgJournal *journal, const char *mapping, GError **error);

/* Takes what `folder` holds. Call before anything is made there. */
gboolean lg_record_add_staging(LgRecord *record, LgSpot folder, GError **error);

/* Takes an LG_ACTION_DATA. Call before its file is made. */
gboolean lg_record_add_data(LgRecord *record, LgAction *file, GError **error);

/* Leaves its data files where they are, whatever becomes of the run. */
gboolean lg_record_keep_data(LgRecord *record, GError **error);

/* What tables know its mapping by: the same for every run in this journal, and for none in another. */
char *lg_record_app_id(const LgRecord *record, GError **error);

/* Journals the actions and the changes noted in `saved`, and enters `stage`. */
gboolean lg_record_plan(LgRecord *record, LgSaved *saved, LgStage stage, GError **error);

/* Journals another try at its table's commit, and enters LG_STAGE_COMMITTING. */
gboolean lg_record_replan(LgRecord *record, const LgAction *commit, GError **error);

/* Entering LG_STAGE_PUBLISHED stores the saved changes. */
gboolean lg_record_advance(LgRecord *record, LgStage stage, GError **error);

/* Once its temporary files are gone. A published record stays, as proof, until its run has ended. */
gboolean lg_record_close(LgRecord *record, GError **error);

void lg_record_free(LgRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgRecord, lg_record_free)
