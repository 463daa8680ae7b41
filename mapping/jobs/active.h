/* The specs that stay active, as state_dir/triggers/<label>/ keeps them. `label` is a spec's file name.
 * The mount enters each spec as it is saved. The first process to load that spec then declares its trigger or, if it
 * has none, takes the entry out. So the mount parses no spec, and a kill at any point loses no trigger.
 * Threads: any thread of any process may make any call. */
#pragma once
#include "common/error.h"

#define LG_ACTIVE_SPEC "spec.yaml"
#define LG_ACTIVE_SCHEDULE "schedule.json"

typedef struct {
    gboolean on_arrival;
    GTimeSpan every;   /* Between looks if `on_arrival`, else between runs. 0 with `after`. */
    const char *after; /* A mapping's name, or NULL. */
    gboolean realtime; /* With none of the others: it runs at each mount, and again when it fails. */
} LgTrigger;

static inline gboolean lg_trigger_is_set(const LgTrigger *trigger) {
    return trigger->every || trigger->after;
}

/* The trigger in words: "every 1h". */
char *lg_trigger_describe(const LgTrigger *trigger);

typedef struct {
    LgTrigger trigger;
    const char *mapping;
    const char *const *watched; /* Where arrivals land: <connection>/<path> of files or folders. Ends with NULL. */
    int64_t since;              /* When it was declared, in microseconds since 1970. */
    int64_t successes;          /* Of `trigger.after`, by then. */
} LgDeclaration;

/* The path of `file` in an entry, or of the entry if `file` is NULL. */
char *lg_active_path(const char *state_dir, const char *label, const char *file);

/* The labels that have entries. */
GStrv lg_active_labels(const char *state_dir);

/* Enters the file `spec`, in state_dir, which must never change. */
gboolean lg_active_enter(const char *state_dir, const char *label, const char *spec, GError **error);

/* Whether the entry is of that very file, and not only of a copy. */
gboolean lg_active_is_entered(const char *state_dir, const char *label, const char *spec);

gboolean lg_active_remove(const char *state_dir, const char *label, GError **error);

/* Settles the entry, if it is of the file `spec` and is not settled yet. NULL takes it out, and so does a cycle of
 * `after`, which fails with LG_ERROR_USAGE. Fills in `since` and `successes` itself. */
gboolean lg_active_declare(const char *state_dir, const char *label, const char *spec, const LgDeclaration *declared,
                           GError **error);

/* NULL if nothing is declared. */
LgDeclaration *lg_active_load(const char *state_dir, const char *label);
void lg_declaration_free(LgDeclaration *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDeclaration, lg_declaration_free)

/* A count of each mapping's successes, in whichever process, for the specs that run after it. */
gboolean lg_active_count_success(const char *state_dir, const char *mapping, GError **error);
int64_t lg_active_successes(const char *state_dir, const char *mapping);
