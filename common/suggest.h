/* "Did you mean" hints for misspelt keys, fields and functions. */
#pragma once
#include <glib.h>

/* The end of a message about the unknown name `given`: "; did you mean X?" if one of `known` is close, else
 * "; expected one of: a, b, c" (cut short if there are many), else "". `known` ends with NULL. The caller frees it. */
char *lg_suggest(const char *given, const char *const *known);
