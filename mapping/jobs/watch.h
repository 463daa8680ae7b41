/* One active spec's schedule: when it is next looked at or run. It starts nothing itself; the scheduler does.
 * Times are microseconds since 1970. Threads: one at a time. */
#pragma once
#include "mapping/jobs/active.h"
#include "mapping/jobs/child.h"

typedef struct {
    LgJournal *journal;
    char *label, *name;
    LgDeclaration *declared; /* NULL until a child has loaded the spec. */
    int64_t due;             /* Of the next look or run, but for `after`. */
    int64_t looked, started; /* The last time of each, or 0. */
    int64_t successes;       /* Those of `after` that a run has answered. */
    int64_t seen;            /* Those of `after` at the last glance, which came before any run that it led to. */
    gboolean looking;
    gboolean unjudged; /* The outcome of its last run is still to be read. */
    gboolean nudged;   /* A file was written through the mount since the last look or run began. */
    int64_t calm;      /* Before this, a nudge waits. */
    unsigned failures; /* In a row. */
} LgWatch;

typedef enum { LG_WATCH_WAIT, LG_WATCH_LOOK, LG_WATCH_RUN, LG_WATCH_FORGET } LgWatchStep;

/* For the entry `label`. `resumed` says that an earlier mount made it. Watches are counted references. */
LgWatch *lg_watch_new(LgJournal *journal, const char *label, gboolean resumed);
void lg_watch_unref(LgWatch *watch);

/* What to do now. Brings `*wake` forward to when it is worth asking again. */
LgWatchStep lg_watch_next(LgWatch *watch, int64_t now, int64_t *wake);

/* `path`, <connection>/<path>, was stored through the mount. */
void lg_watch_notice(LgWatch *watch, const char *path);

/* Takes a look's result, and says whether it calls for a run. */
gboolean lg_watch_looked(LgWatch *watch, LgLook result, int64_t now);

/* Call once a run is queued, or with `queued` FALSE if none could be. */
void lg_watch_started(LgWatch *watch, gboolean queued, int64_t now);

/* The text of trigger.json, or NULL if no trigger is declared. */
char *lg_watch_report(LgWatch *watch);
