/* A mapping spec, read and checked as far as it can be without looking at data. Errors: LG_ERROR_USAGE. */
#pragma once
#include "mapping/spec/source.h"
#include "mapping/spec/target.h"
#include "mapping/spec/trigger.h"
#include "mapping/steps/step.h"

#define LG_MAX_STEPS 1000

typedef struct {
    const char *name; /* NULL if it was given none. */
    const LgStepKind *kind;
    const LgYaml *body;
} LgStepSpec;

typedef struct {
    char *name;
    uint64_t memory;
    LgScope scope;
    LgTrigger trigger; /* All zero if it has none. */
    LgSourceSpec source;
    GArray *steps;        /* LgStepSpec */
    LgTargetSpec *target; /* NULL if there is none, which will do for a preview. */

    LgYaml *document;
    LgParameters *parameters;
} LgSpec;

/* These two are for spec/outline.h, which between them fills in the document, the parameters and the scope's clock, and
 * expands all but the steps. `label` is the file's name in messages. */
LgSpec *lg_spec_new(const char *label);
gboolean lg_spec_read(LgSpec *spec, const LgReach *reach, GError **error);

/* A spec that only reads `path`, which it borrows. */
LgSpec *lg_spec_for_data(const char *path, const LgReach *reach, GError **error);

/* How many steps it takes to reach the one that a user means by `name`: its own name, its number from 1, its kind if
 * no other step is of that kind, or "source". */
gboolean lg_spec_find_step(const LgSpec *spec, const char *name, size_t *n_steps, GError **error);

void lg_spec_free(LgSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSpec, lg_spec_free)
