/* What aggregate and distinct share: they take all their rows into a grouping, and read its groups back. */
#pragma once
#include "mapping/group/grouping.h"

/* First member of the step's own struct. Its `need` makes the grouping. */
typedef struct {
    LgStep step;
    const LgStepRequest *request;
    GArray *keys; /* LgKeyField */
    LgGrouping *grouping;
} LgGrouped;

/* Takes `schema`. */
void lg_grouped_init(LgGrouped *self, const LgStepOps *ops, LgSchema *schema, const LgStepRequest *request);

void lg_grouped_add_key(LgGrouped *self, size_t field);

/* Adds the keys that `by` names: one field or a list. */
gboolean lg_grouped_read_keys(LgGrouped *self, const LgYaml *by, GError **error);

/* For LgStepOps. */
LgWriter *lg_grouped_intake(LgStep *step, size_t input);
LgReader *lg_grouped_reader(LgStep *step);
gboolean lg_grouped_finish(LgStep *step, GError **error);
void lg_grouped_free(LgStep *step);
