/* An expression as it stands in a spec: where its characters are, and what YAML may have done to it. */
#pragma once
#include "common/yaml.h"
#include "mapping/column/schema.h"
#include "mapping/expr/scope.h"
#include "mapping/expr/tree.h"

/* The tree of a scalar, which it borrows. Refuses one that may not be what its author meant, once YAML has eaten its
 * quotes or cut it at a #. Errors: LG_ERROR_USAGE, beginning with file:line:column. */
LgExpr *lg_source_parse(const LgYaml *node, const LgSchema *schema, const LgScope *scope, GError **error);

/* Puts the file:line:column of `where`, in the scalar's text, before the message of `*error`, and any hints after. */
void lg_source_explain(const LgYaml *node, const char *where, const LgScope *scope, GError **error);
