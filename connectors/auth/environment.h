/* The credentials that Azure's own tools take from environment variables. */
#pragma once
#include "connectors/auth/settings.h"

/* The variable's value, or NULL if it is unset or empty. */
const char *lg_variable(const char *name);

/* Sets the method and secret of a connection that has no `auth`. */
void lg_environment_choose(const char *account, LgAuthSettings *settings);

/* Fills in what the chosen method still lacks. */
void lg_environment_complete(LgAuthSettings *settings);
