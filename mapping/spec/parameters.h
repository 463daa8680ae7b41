/* A run's parameters. Every value is text. Errors: LG_ERROR_USAGE. */
#pragma once
#include "common/yaml.h"

typedef struct LgParameters LgParameters;

LgParameters *lg_parameters_new(void);
void lg_parameters_free(LgParameters *parameters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgParameters, lg_parameters_free)

/* Gives `name`, with or without its $ signs, a value unless it has one: so offer values from the strongest source down.
 */
gboolean lg_parameters_offer(LgParameters *parameters, const char *name, const char *value, GError **error);

/* If `text` starts with a reference ($name$, $$name or ${$name}), gives its length and the bare name. Else 0. */
size_t lg_parameter_reference(const char *text, char **name);

/* The value of a bare name. If there is none, fails and says how to give one. */
const char *lg_parameters_get(const LgParameters *parameters, const char *name, GError **error);

/* Replaces the references in every scalar at or below `node`, keys aside. What they give is not expanded again. */
gboolean lg_parameters_expand(const LgParameters *parameters, LgYaml *node, GError **error);

/* Calls `visit(name, value, data)` for each, in the order offered. */
void lg_parameters_each(const LgParameters *parameters, GHFunc visit, void *data);
