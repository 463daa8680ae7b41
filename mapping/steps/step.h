/* A step between source and target. A new kind is a file here and a row in the table in step.c. */
#pragma once
#include "common/yaml.h"
#include "mapping/column/batch.h"
#include "mapping/expr/scope.h"

typedef struct LgStep LgStep;

typedef struct {
    /* Given what is needed of each output field, adds to `input` what that takes of each input field. Called once,
     * before any batch. A field that nothing needs may be left LG_ABSENT, unless computing it can reject a row. */
    void (*need)(LgStep *self, const LgNeed *output, LgNeed *input);

    /* Replaces `*batch`, which has rows, with the step's output. Many workers call this at once, each with its own
     * context. Rows are dropped through lg_batch_keep(). */
    void (*apply)(const LgStep *self, LgContext *context, LgBatch *batch);

    void (*free)(LgStep *self); /* Its schema too. */

    /* Turns `tests`, LgFieldTest that a row of the output must pass to matter, into those for a row of the input. A row
     * that the step may reject matters. NULL if every row does. */
    void (*narrow)(const LgStep *self, GArray *tests);
} LgStepOps;

/* First member of every step's own struct. */
struct LgStep {
    const LgStepOps *ops;
    LgSchema *schema; /* Of its output. */
};

typedef struct {
    const char *name, *help;
    gboolean
        holds_expressions; /* If so it reads parameters as values; else they are replaced in its body beforehand. */

    /* Checks `body` against the fields that come in. Errors begin with file:line:column, and are LG_ERROR_TYPE where
     * other field types could have mended them, else LG_ERROR_USAGE. Borrows its arguments for the step's life. */
    LgStep *(*plan)(const LgYaml *body, const LgSchema *input, const LgScope *scope, GError **error);
} LgStepKind;

extern const LgStepKind lg_step_kinds[]; /* Ends with a NULL name. */
