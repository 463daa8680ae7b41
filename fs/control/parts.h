/* What the two parts of the control folder share. control.c sends each call to one of them.
 * The kernel may cache nothing here: every LgStat has `valid` 0. */
#pragma once
#include "fs/control/control.h"
#include "mapping/jobs/queue.h"

#define LG_CONTROL_JOBS "jobs"
#define LG_NANOSECONDS ((int64_t)1000000000)

typedef struct {
    LgVolume volume;
    LgMount *mount;
    const LgConfig *config;
    LgJournal *journal;
    LgQueue *queue;
    char *folder;   /* Under state_dir: holds the saved files. */
    GMutex mutex;   /* Guards the saved files, their names and their nodes. */
    GCond released; /* A saved file's last writer has gone. */
} LgControl;

/* The members are for saved files. */
typedef struct {
    LgNode node;
    unsigned n_handles; /* While there are any, `fd` is open. */
    int fd;
    unsigned n_writers; /* Handles that have written. */
    bool flushed;       /* Nothing was written after the last flush, so the writer may already have closed. */
    bool removed;
    LgJob *job;      /* Reserved for the save under way. */
    GError *failure; /* Why the save under way is incomplete. */
} LgControlNode;

static inline LgControl *lg_control_of(const LgNode *node) {
    return (LgControl *)node->volume;
}

/* The specs and parameter files that users put in the folder, and the folder itself. */
extern const LgVolumeOps lg_saved_ops;

/* stats.json, and jobs/ with all below it. */
extern const LgVolumeOps lg_report_ops;

/* Fills `stat` from the file `path`, or from `fd` if that is NULL. */
gboolean lg_control_stat_file(int fd, const char *path, LgStat *stat, GError **error);

/* Serves a read from a local file. */
gboolean lg_control_read_file(int fd, uint64_t offset, size_t length, GPtrArray *pieces, GError **error);

/* Makes the mount, `data`, forget what it has cached about a run's outputs. */
void lg_control_forget_outputs(LgStatus *status, void *data);
